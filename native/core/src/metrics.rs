//! Counters that the engine shows for a scan.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One count.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// The count so far.
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub(crate) fn add(&self, count: usize) {
        self.0.fetch_add(count as u64, Relaxed);
    }

    pub(crate) fn raise_to(&self, value: usize) {
        self.0.fetch_max(value as u64, Relaxed);
    }
}

/// What one task has done.
#[derive(Debug, Default)]
pub struct Metrics {
    /// Rows found deleted.
    pub rows_deleted: Counter,
    /// Bytes fetched from data files.
    pub bytes_read: Counter,
    /// Data pages decompressed.
    pub pages_read: Counter,
    /// Data pages of the row groups read that were not decompressed.
    pub pages_skipped: Counter,
    /// Row groups ruled out by the filter, or wholly deleted.
    pub row_groups_skipped: Counter,
    /// Splits ruled out before their file was opened.
    pub files_skipped: Counter,
    /// Position and equality delete files that this task decoded.
    pub delete_files_read: Counter,
    /// The most memory that one of the task's readers held.
    pub peak_memory: Counter,
}
