//! The one budget that an executor's large native buffers are reserved from.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, unsupported};

/// Who holds memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// One task, until it ends.
    Task,
    /// Decoded deletes that tasks share. They get half the budget at most.
    Cache,
}

/// A limit, and what is reserved under it.
#[derive(Debug)]
pub struct Budget {
    limit: AtomicUsize,
    total: AtomicUsize,
    held: [AtomicUsize; 2],
    tasks: AtomicUsize,
    peak: AtomicUsize,
}

impl Budget {
    /// A budget of `limit` bytes.
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit: limit.into(),
            total: 0.into(),
            held: Default::default(),
            tasks: 0.into(),
            peak: 0.into(),
        })
    }

    /// Changes the limit. What is reserved stays so.
    pub fn set_limit(&self, limit: usize) {
        self.limit.store(limit, Relaxed);
    }

    /// The limit in bytes.
    pub fn limit(&self) -> usize {
        self.limit.load(Relaxed)
    }

    /// The bytes that one kind of holder has reserved.
    pub fn held(&self, holder: Holder) -> usize {
        self.held[holder as usize].load(Relaxed)
    }

    /// The most that has been reserved at once.
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    fn note_peak(&self) {
        self.peak.fetch_max(self.total.load(Relaxed), Relaxed);
    }

    /// The bytes that nobody has reserved.
    pub fn free(&self) -> usize {
        self.limit().saturating_sub(self.total.load(Relaxed))
    }

    /// Tells how many tasks the executor runs at once.
    pub fn set_tasks(&self, tasks: usize) {
        self.tasks.store(tasks, Relaxed);
    }

    /// One task's part of what the caches leave.
    pub fn share(&self) -> usize {
        self.limit().saturating_sub(self.held(Holder::Cache)) / self.tasks.load(Relaxed).max(1)
    }

    /// What one task may take now for buffers that only make it faster.
    pub fn fair_share(&self) -> usize {
        self.share().min(self.free())
    }

    pub(crate) fn refusal(&self, work: &str, needed: usize) -> Error {
        let (free, limit) = (self.free(), self.limit());
        unsupported!(
            "{work} takes {needed} bytes, and {free} of spark.serac.memory.max ({limit}) are free"
        )
    }

    /// An empty reservation.
    pub fn reservation(self: &Arc<Self>, holder: Holder) -> Reservation {
        Reservation {
            budget: Arc::clone(self),
            holder,
            bytes: 0,
        }
    }
}

/// Bytes taken from a [`Budget`], and given back on drop.
#[derive(Debug)]
pub struct Reservation {
    budget: Arc<Budget>,
    holder: Holder,
    bytes: usize,
}

impl Reservation {
    /// The bytes reserved.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Resizes if the budget allows it.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        let Some(more) = bytes.checked_sub(self.bytes).filter(|&more| more > 0) else {
            self.resize(bytes);
            return true;
        };
        let (budget, limit) = (&self.budget, self.budget.limit());
        let cached = budget.held(Holder::Cache).saturating_add(more);
        if self.holder == Holder::Cache && cached > limit / 2 {
            return false;
        }
        let grow = |total: usize| total.checked_add(more).filter(|&total| total <= limit);
        let granted = budget.total.fetch_update(Relaxed, Relaxed, grow).is_ok();
        if granted {
            budget.held[self.holder as usize].fetch_add(more, Relaxed);
            self.bytes = bytes;
            budget.note_peak();
        }
        granted
    }

    /// Records memory that is in use whether the budget allows it or not, such as a page that
    /// turned out larger than expected. Others then get less.
    pub fn resize(&mut self, bytes: usize) {
        let change = bytes.wrapping_sub(self.bytes);
        self.budget.total.fetch_add(change, Relaxed);
        self.budget.held[self.holder as usize].fetch_add(change, Relaxed);
        self.bytes = bytes;
        self.budget.note_peak();
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_past_the_limit_until_memory_is_returned() {
        let budget = Budget::new(100);
        let mut first = budget.reservation(Holder::Task);
        let mut second = budget.reservation(Holder::Task);
        assert!(first.try_resize(70));
        assert!(!second.try_resize(31));
        drop(first);
        assert!(second.try_resize(100));
        second.resize(120);
        assert_eq!((budget.held(Holder::Task), budget.free()), (120, 0));
        drop(second);
        assert_eq!((budget.held(Holder::Task), budget.free()), (0, 100));
    }

    #[test]
    fn caches_leave_half_to_tasks() {
        let budget = Budget::new(100);
        budget.set_tasks(2);
        let mut cache = budget.reservation(Holder::Cache);
        assert!(!cache.try_resize(51));
        assert!(cache.try_resize(50));
        assert_eq!(budget.fair_share(), 25);
    }
}
