//! Gives a split's rows without opening its file, when the scan reads no stored column.
//!
//! The deleted positions are still read. The count that a manifest lists for them proves nothing,
//! since a position may lie past the end of the file, or be in several delete files.

use crate::Result;
use crate::column::{Column, ColumnSet};
use crate::deletes::{Loader, all_but, equality_deletes};
use crate::file::{COUNT_ONLY_BATCH_ROWS, Deleted, constant_column};
use crate::metrics::Metrics;
use crate::spec::{Delete, Generated, ScanSpec, SplitSpec};

/// A number of equal rows.
pub struct CountedRows {
    /// One row of each column.
    row: Vec<Column>,
    left: u64,
    batch_rows: usize,
}

impl CountedRows {
    /// Returns `None` unless the metadata gives the number of rows and all of their values.
    pub fn of(
        scan: &ScanSpec,
        split: &SplitSpec,
        mut loader: Loader,
        metrics: &Metrics,
    ) -> Result<Option<Self>> {
        let (Some(rows), None) = (split.listed_rows, equality_deletes(&split.deletes).next())
        else {
            return Ok(None);
        };
        let is_delta_vector = |delete: &Delete| matches!(delete, Delete::DeltaVector(_));
        if all_but(&split.deletes).is_some() || split.deletes.iter().any(is_delta_vector) {
            return Ok(None);
        }
        let mut row = Vec::new();
        for field in scan.fields.iter() {
            match split.generated.get(&field.id) {
                Some(Generated::Constant(value)) => row.push(constant_column(value, &field.kind)?),
                _ => return Ok(None),
            }
        }
        metrics.files_skipped.add(1);
        let mut deleted = Deleted::default();
        if rows > 0 {
            deleted.positions = loader.positions(&split.deletes, &split.file.path)?;
        }
        Ok(Some(Self {
            batch_rows: if row.is_empty() {
                COUNT_ONLY_BATCH_ROWS
            } else {
                scan.batch_rows.max(1)
            },
            row,
            left: deleted.count_live(rows, metrics),
        }))
    }

    pub fn next_batch(&mut self) -> Option<ColumnSet> {
        let rows = self.left.min(self.batch_rows as u64) as usize;
        self.left -= rows as u64;
        let repeated = |column: &Column| column.take(&vec![0; rows]);
        (rows > 0).then(|| ColumnSet {
            rows,
            columns: self.row.iter().map(repeated).collect(),
        })
    }
}
