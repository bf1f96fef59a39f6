//! The receiving side of a shuffle.

use std::mem::take;
use std::sync::Arc;

use super::expanded::{Place, Shape, interleave};
use super::{piece, step_bytes};
use crate::Result;
use crate::batch::Batch;
use crate::column::{Column, ColumnSet};
use crate::memory::{Budget, Holder, Reservation};
use crate::schema::Schema;

/// Rows are held as they arrived, as columns, and joined into one batch.
const COPIES: usize = 3;
/// What joining takes for a row: its place, and the span of one of its strings.
const BYTES_PER_ROW: usize = 24;

/// Joins pieces into batches. Its reservation covers a batch until the next piece is added.
pub struct Assembler {
    schema: Schema,
    shapes: Vec<Shape>,
    pieces: Vec<ColumnSet>,
    bytes: usize,
    step: usize,
    reservation: Reservation,
}

impl Assembler {
    /// Starts on pieces whose columns are those of `schema`.
    pub fn new(budget: &Arc<Budget>, schema: Schema) -> Self {
        Self {
            shapes: Shape::of_each(&schema),
            schema,
            pieces: Vec::new(),
            bytes: 0,
            step: step_bytes(budget),
            reservation: budget.reservation(Holder::Task),
        }
    }

    /// The columns of each batch.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Reserves the memory to make a batch of `bytes`, or of the usual size if that is more. Returns
    /// the usual size. The engine also calls this for the rows that it gathers itself.
    pub fn reserve(&mut self, bytes: usize) -> Result<usize> {
        (self.reservation).resize_or_wait(COPIES * bytes.max(self.step))?;
        Ok(self.step)
    }

    /// Adds a piece. Returns whether the batch is now full.
    pub fn add(&mut self, piece: &[u8]) -> Result<bool> {
        self.bytes += piece::expanded_size(piece)? + self.shapes.len() * size_of::<Column>();
        self.reserve(self.bytes)?;
        let rows = piece::read(piece, &self.shapes)?;
        self.bytes += rows.rows * BYTES_PER_ROW / COPIES;
        self.pieces.push(rows);
        Ok(self.bytes >= self.step)
    }

    /// The rows added since the last batch, in their order, unless there are none.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut pieces = take(&mut self.pieces);
        self.bytes = 0;
        let rows = match pieces.len() {
            0 | 1 => pieces.pop(),
            _ => Some(self.join(&pieces)?),
        };
        let batch = rows.map(|rows| Batch::new(Arc::clone(&self.schema), rows));
        batch.transpose()
    }

    fn join(&self, pieces: &[ColumnSet]) -> Result<ColumnSet> {
        let mut places = Vec::with_capacity(pieces.iter().map(|piece| piece.rows).sum());
        for (piece, source) in pieces.iter().zip(0..) {
            places.extend((0..piece.rows as u32).map(|row| Place { source, row }));
        }
        let sources: Vec<_> = pieces.iter().map(|piece| &piece.columns[..]).collect();
        Ok(ColumnSet {
            rows: places.len(),
            columns: interleave(&sources, self.shapes.len(), &places)?,
        })
    }
}
