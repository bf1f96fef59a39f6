//! Counters that the engine shows for a scan.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::memory::is_background_thread;

/// A counter that any thread can update.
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
    /// Deleted rows, indexed by [`DeleteKind`]. A row that several kinds delete counts only for the
    /// first.
    pub rows_deleted: [Counter; 3],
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
    /// Nanoseconds that the task's own thread waited for storage.
    pub io_wait: Counter,
}

/// What deletes a row.
#[derive(Clone, Copy, Debug)]
pub enum DeleteKind {
    /// A deletion vector.
    Vector,
    /// A position delete file.
    PositionFile,
    /// An equality delete file.
    Equality,
}

thread_local! {
    static IS_WAITING: Cell<bool> = const { Cell::new(false) };
}

impl Metrics {
    pub(crate) fn add_deleted(&self, kind: DeleteKind, rows: usize) {
        self.rows_deleted[kind as usize].add(rows);
    }

    pub(crate) fn add_deleted_of(&self, other: &Self) {
        for (total, more) in self.rows_deleted.iter().zip(&other.rows_deleted) {
            total.0.fetch_add(more.get(), Relaxed);
        }
    }

    /// Runs `wait` and adds its duration to `io_wait`, unless this is a background thread or an
    /// enclosing call is already timing it.
    pub(crate) fn waiting<T>(&self, wait: impl FnOnce() -> T) -> T {
        if is_background_thread() || IS_WAITING.replace(true) {
            return wait();
        }
        let _timer = WaitTimer(&self.io_wait, Instant::now());
        wait()
    }
}

/// Ends a wait as it is dropped, since a thread goes on to other tasks even after a panic.
struct WaitTimer<'a>(&'a Counter, Instant);

impl Drop for WaitTimer<'_> {
    fn drop(&mut self) {
        IS_WAITING.set(false);
        self.0.add(self.1.elapsed().as_nanos() as usize);
    }
}
