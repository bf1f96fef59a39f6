//! The sending side of a shuffle.

use std::collections::VecDeque;
use std::sync::Arc;

use super::keys::Keys;
use super::{leading_within, piece, step_bytes};
use crate::Result;
use crate::batch::Batch;
use crate::column::{Column, ColumnSet};
use crate::memory::{Budget, Holder, Reservation};
use crate::spec::{Distribution, ShuffleSpec};

/// A piece's rows are held as taken from the batch, expanded, and as bytes whose buffer may double.
const PIECE_COPIES: usize = 4;
/// A loaded row has its partition, its size, and its place in the list of its partition.
const BYTES_PER_ROW: usize = 24;

/// Cuts batches into pieces, each for one shuffle partition. Rows keep their order.
///
/// No rows are held back to make larger pieces. Even a piece of a few rows costs no more than those
/// rows do in Spark's own format.
pub struct Splitter {
    keys: Keys,
    distribution: Distribution,
    loaded: Option<Loaded>,
    piece: Vec<u8>,
    budget: Arc<Budget>,
    reservation: Reservation,
}

struct Loaded {
    batch: Arc<Batch>,
    picked: Vec<usize>,
    /// The partition and the rows of each piece that is still to be made.
    pieces: VecDeque<(usize, Vec<u32>)>,
}

impl Splitter {
    /// Fails as unsupported if a key is.
    pub fn new(budget: Arc<Budget>, spec: ShuffleSpec) -> Result<Self> {
        Ok(Self {
            keys: Keys::new(spec.rows)?,
            distribution: spec.distribution,
            loaded: None,
            piece: Vec::new(),
            reservation: budget.reservation(Holder::Task),
            budget,
        })
    }

    /// Starts on `batch`, whose column `picked[i]` is the spec's field `i`.
    pub fn load(&mut self, batch: Arc<Batch>, picked: Vec<usize>) -> Result<()> {
        let columns = self.keys.pick(&batch, &picked)?;
        let resting = batch.rows * BYTES_PER_ROW;
        (self.reservation).resize_or_wait(resting + self.keys.memory_for(&columns))?;
        self.budget.note_progress();

        let sizes = self.keys.row_sizes(&columns, self.keys.kept);
        let step = step_bytes(&self.budget);
        let (mut pieces, mut largest) = (VecDeque::new(), 0);
        for (partition, rows) in self.rows_by_partition(&columns)?.iter().enumerate() {
            let mut rest = &rows[..];
            while !rest.is_empty() {
                let (count, size) =
                    leading_within(rest.iter().map(|&row| sizes[row as usize]), step);
                pieces.push_back((partition, rest[..count].to_vec()));
                (rest, largest) = (&rest[count..], size.max(largest));
            }
        }
        (self.reservation).resize_or_wait(resting + PIECE_COPIES * largest)?;
        self.loaded = Some(Loaded {
            batch,
            picked,
            pieces,
        });
        Ok(())
    }

    /// Makes the loaded batch's next [`piece`](Self::piece), and returns its partition.
    pub fn advance(&mut self) -> Result<Option<usize>> {
        let next = self
            .loaded
            .as_mut()
            .and_then(|loaded| loaded.pieces.pop_front());
        let (Some((partition, rows)), Some(loaded)) = (next, &self.loaded) else {
            (self.loaded, self.piece) = (None, Vec::new());
            return Ok(None);
        };
        let columns = loaded.picked.iter();
        let columns: Vec<_> = columns.map(|&index| &loaded.batch.columns[index]).collect();
        let taken = ColumnSet {
            rows: rows.len(),
            columns: self.keys.take(&columns, self.keys.kept, &rows)?,
        };
        piece::write(&taken, &mut self.piece)?;
        Ok(Some(partition))
    }

    /// The piece that was made last.
    pub fn piece(&self) -> &[u8] {
        &self.piece
    }

    fn rows_by_partition(&self, columns: &[&Column]) -> Result<Vec<Vec<u32>>> {
        fn group(count: usize, partitions: impl Iterator<Item = usize>) -> Vec<Vec<u32>> {
            let mut groups = vec![Vec::new(); count];
            (partitions.zip(0..)).for_each(|(partition, row)| groups[partition].push(row));
            groups
        }
        Ok(match &self.distribution {
            Distribution::Hash(count) => {
                let partition = |hash| (hash as i32).rem_euclid(count.get().into()) as usize;
                let hashes = self.keys.hashes(columns)?.into_iter();
                group(count.get().into(), hashes.map(partition))
            }
            Distribution::Range(bounds) => {
                let keys = self.keys.encode(columns)?;
                let partition = |key: &[u8]| bounds.partition_point(|bound| bound.0[..] < *key);
                group(
                    bounds.len() + 1,
                    keys.iter().map(|key| partition(key.data())),
                )
            }
        })
    }
}
