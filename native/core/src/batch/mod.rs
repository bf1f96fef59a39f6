//! The unit of data that passes between a scan, a writer and the engine.

mod arrow;
mod from_arrow;

use crate::Result;
use crate::column::{Column, ColumnSet};
use crate::error::internal;
use crate::schema::Schema;

/// Rows that own their memory and know their types.
///
/// A scan's reservation covers a batch only until the scan is asked for the next one. Whoever keeps
/// a batch for longer must reserve its [`memory`](Self::memory).
#[derive(Debug)]
pub struct Batch {
    /// The type of each column. All batches of a scan share one allocation, so a consumer that has
    /// checked it once can recognise it by its address.
    pub schema: Schema,
    /// The number of rows, which holds even with no columns.
    pub rows: usize,
    /// The columns, each `rows` long.
    pub columns: Vec<Column>,
}

impl Batch {
    /// Gives `data` its types. Fails unless it has one column of the right length for each field.
    pub fn new(schema: Schema, data: ColumnSet) -> Result<Self> {
        let ColumnSet { rows, columns } = data;
        if columns.len() != schema.len() || columns.iter().any(|column| column.len() != rows) {
            return Err(internal!(
                "a batch's columns do not fit its schema or its length"
            ));
        }
        Ok(Self {
            schema,
            rows,
            columns,
        })
    }

    /// The bytes that the batch keeps allocated, with the dictionaries that it shares with others.
    pub fn memory(&self) -> usize {
        let of_column = |column: &Column| column.memory() + column.dictionary_memory();
        self.columns.iter().map(of_column).sum()
    }
}

impl AsRef<[Column]> for Batch {
    fn as_ref(&self) -> &[Column] {
        &self.columns
    }
}
