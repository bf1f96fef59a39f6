//! The one budget that an executor's native buffers are reserved from, before they are allocated.
//!
//! A reservation can be refused. Its holder then makes do with less, or waits for other tasks to
//! give memory back.

mod ledger;
mod meter;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, TryLockError};
use std::time::{Duration, Instant};

use ledger::Ledger;
pub(crate) use meter::{Charge, Meter};

use crate::error::{lock, unsupported};
use crate::{Fault, Result};

/// The smallest usable budget. Less cannot hold even a footer and a page, so all work falls back to
/// the stock readers and writers.
const MIN_LIMIT: usize = 64 << 10;

/// How often a task that waits for memory checks whether it was killed.
const KILL_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// The kind of owner that a reservation belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// One task, until it ends.
    Task,
    /// Data that the tasks of a scan share, such as decoded deletes. Caches may use at most half of
    /// the budget.
    Cache,
}

/// What the budget needs from the engine's task.
pub trait Task: Send + Sync {
    /// A number that is the same for all readers and writers of the task.
    fn id(&self) -> i64;

    /// Fails if the task was killed.
    fn fail_if_killed(&self) -> Result<()> {
        Ok(())
    }

    /// Frees what no task is using. This is called while the task waits for memory.
    fn evict_idle(&self) {}

    /// A local folder for data that is spilled to disk.
    fn spill_folder(&self) -> Result<PathBuf> {
        Ok(std::env::temp_dir())
    }
}

/// A bare id serves as a task that is never killed.
impl Task for i64 {
    fn id(&self) -> i64 {
        *self
    }
}

/// The executor's memory, as one task sees it.
pub struct Budget {
    pool: Arc<Pool>,
    task: Box<dyn Task>,
}

struct Pool {
    ledger: Mutex<Ledger>,
    /// Wakes the waiting tasks when memory is given back or the queue moves.
    changed: Condvar,
}

impl Budget {
    /// A new budget of `limit` bytes.
    pub fn new(limit: usize) -> Arc<Self> {
        let pool = Pool {
            ledger: Mutex::new(Ledger::new(limit)),
            changed: Condvar::new(),
        };
        Arc::new(Self {
            pool: Arc::new(pool),
            task: Box::new(i64::MIN),
        })
    }

    /// Returns a view of the same budget whose reservations belong to `task`.
    pub fn for_task(&self, task: impl Task + 'static) -> Arc<Self> {
        Arc::new(Self {
            pool: Arc::clone(&self.pool),
            task: Box::new(task),
        })
    }

    /// Changes the limit. Existing reservations are not affected.
    pub fn set_limit(&self, limit: usize) {
        self.ledger().limit = limit;
    }

    /// Sets the number of tasks that the executor runs at once.
    pub fn set_tasks(&self, tasks: usize) {
        self.ledger().slots = tasks.max(1);
    }

    /// The limit in bytes.
    pub fn limit(&self) -> usize {
        self.ledger().limit
    }

    /// The bytes that all holders of one kind have reserved.
    pub fn held(&self, holder: Holder) -> usize {
        self.ledger().held(holder)
    }

    /// The most that has been reserved at once.
    pub fn peak(&self) -> usize {
        self.ledger().peak
    }

    /// One task's equal share of the memory that the caches are not using.
    pub fn share(&self) -> usize {
        self.ledger().share()
    }

    /// The bytes that one task may use now for optional buffers that only improve speed. This is
    /// zero while any task is waiting for memory.
    pub fn spare_share(&self) -> usize {
        let ledger = self.ledger();
        match ledger.has_waiters() {
            true => 0,
            false => ledger.share().min(ledger.free()),
        }
    }

    /// The most that a task can plan to use, if it waits until it runs alone.
    pub(crate) fn usable(&self) -> usize {
        self.ledger().usable()
    }

    /// The most of [`usable`](Self::usable) that one task can use while enough tasks still run to
    /// keep every core busy.
    pub(crate) fn share_of_a_core(&self) -> usize {
        let ledger = self.ledger();
        ledger.usable() / ledger.slots.min(ledger.cores)
    }

    /// The bytes that this task has reserved.
    pub(crate) fn held_by_task(&self) -> usize {
        self.ledger().held_by(self.task.id())
    }

    /// Records that this task is making progress, so that waiting tasks keep expecting it to
    /// release its memory.
    pub(crate) fn note_progress(&self) {
        self.ledger().note_progress(self.task.id());
    }

    /// Lets long work that does not return to the engine notice that its task was killed.
    pub(crate) fn fail_if_killed(&self) -> Result<()> {
        self.task.fail_if_killed()
    }

    pub(crate) fn spill_folder(&self) -> Result<PathBuf> {
        self.task.spill_folder()
    }

    /// Fails as unsupported if the budget is too small for any native work.
    pub fn require_minimum(&self) -> Result<()> {
        match self.limit() {
            limit @ ..MIN_LIMIT => Err(unsupported!(
                "spark.serac.memory.max allows {limit} bytes, and native work takes {MIN_LIMIT} at least"
            )),
            _ => Ok(()),
        }
    }

    /// Locks a mutex whose current holder may be waiting for memory. While blocked, this task is
    /// marked as waiting too, so that the holder does not deadlock by waiting for this task's
    /// memory.
    pub(crate) fn lock<'a, T>(&self, mutex: &'a Mutex<T>) -> Result<MutexGuard<'a, T>> {
        match mutex.try_lock() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) if is_background_thread() => {
                Err(Fault::OutOfMemory { needed: 0 }.into())
            }
            Err(TryLockError::WouldBlock) => {
                self.change(|ledger| ledger.set_blocked(self.task.id(), true));
                let guard = lock(mutex);
                self.change(|ledger| ledger.set_blocked(self.task.id(), false));
                Ok(guard)
            }
        }
    }

    /// An empty reservation.
    pub fn reservation(self: &Arc<Self>, holder: Holder) -> Reservation {
        Reservation {
            budget: Arc::clone(self),
            holder,
            bytes: 0,
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.pool.ledger)
    }

    /// Applies `change` to the ledger, and wakes the waiting tasks in case they can now proceed.
    fn change(&self, change: impl FnOnce(&mut Ledger)) {
        let mut ledger = self.ledger();
        change(&mut ledger);
        if ledger.has_waiters() {
            self.pool.changed.notify_all();
        }
    }

    /// Waits in the queue until some number of bytes in `more` is granted.
    fn wait(&self, more: RangeInclusive<usize>) -> Result<usize> {
        let place = QueuePlace {
            budget: self,
            ticket: self.ledger().join_queue(self.task.id()),
        };
        if let Some(granted) = self.ledger().grant_if_free(place.ticket, *more.end()) {
            return Ok(granted);
        }
        let mut next_check = Instant::now();
        loop {
            if Instant::now() >= next_check {
                self.task.evict_idle();
                self.task.fail_if_killed()?;
                next_check = Instant::now() + KILL_CHECK_INTERVAL;
            }
            let mut ledger = self.ledger();
            if let Some(granted) = ledger.grant(place.ticket, &more) {
                return Ok(granted);
            }
            // This task may have been the last one running before it joined the queue. Wake the
            // first in line, so that it notices and stops waiting.
            if ledger.is_deadlocked_behind(place.ticket) {
                self.pool.changed.notify_all();
            }
            let woken = self.pool.changed.wait_timeout(ledger, KILL_CHECK_INTERVAL);
            drop(woken.unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// A task's place in the queue. Dropping it leaves the queue, however the wait ends.
struct QueuePlace<'a> {
    budget: &'a Budget,
    ticket: u64,
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        self.budget.change(|ledger| ledger.leave_queue(self.ticket));
    }
}

/// Whether the current thread is a background thread that works ahead of a task. Such threads never
/// wait for memory: if their work fails, the task redoes it on its own thread.
pub(crate) fn is_background_thread() -> bool {
    rayon::current_thread_index().is_some()
}

/// Bytes taken from a [`Budget`], and given back on drop.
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

    /// Resizes if the budget allows it now.
    #[must_use]
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        self.shrink_to(bytes);
        let (task, more) = (self.budget.task.id(), bytes - self.bytes);
        let granted = more == 0 || self.budget.ledger().try_take(self.holder, task, more);
        if granted {
            self.bytes = bytes;
        }
        granted
    }

    /// Releases everything above `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            let (holder, task, less) = (self.holder, self.budget.task.id(), self.bytes - bytes);
            self.budget
                .change(|ledger| ledger.give_back(holder, task, less));
            self.bytes = bytes;
        }
    }

    /// Resizes a task's reservation, waiting for other tasks' memory if it has to.
    pub fn resize_or_wait(&mut self, bytes: usize) -> Result<()> {
        self.resize_within(bytes..=bytes)
    }

    /// Resizes a task's reservation to the upper end of `bytes`, waiting for other tasks to release
    /// memory if necessary. If no other task will release any, the reservation gets whatever is
    /// free, and at least the lower end of `bytes` even if that exceeds the limit.
    pub fn resize_within(&mut self, bytes: RangeInclusive<usize>) -> Result<()> {
        let (least, most) = bytes.into_inner();
        if most <= self.bytes || is_background_thread() || self.holder == Holder::Cache {
            return match self.try_resize(most) {
                true => Ok(()),
                false => Err(Fault::OutOfMemory { needed: most }.into()),
            };
        }
        let more = least.min(most).saturating_sub(self.bytes)..=most - self.bytes;
        self.bytes += self.budget.wait(more)?;
        Ok(())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::thread;

    use super::*;

    fn holding(budget: &Budget, task: i64, bytes: usize) -> Reservation {
        let mut reservation = budget.for_task(task).reservation(Holder::Task);
        assert!(reservation.try_resize(bytes));
        reservation
    }

    fn await_a_waiter(budget: &Budget) {
        while !budget.ledger().has_waiters() {
            thread::yield_now();
        }
    }

    #[test]
    fn refuses_past_the_limit_until_memory_is_returned() {
        let budget = Budget::new(100);
        let (first, mut second) = (holding(&budget, 1, 70), holding(&budget, 2, 0));
        assert!(!second.try_resize(31));
        drop(first);
        assert!(second.try_resize(100));
        drop(second);
        assert_eq!((budget.held(Holder::Task), budget.peak()), (0, 100));
    }

    #[test]
    fn caches_leave_half_to_tasks() {
        let budget = Budget::new(100);
        budget.set_tasks(2);
        let mut cache = budget.reservation(Holder::Cache);
        assert!(!cache.try_resize(51));
        assert!(cache.try_resize(50));
        assert_eq!(budget.spare_share(), 25);
    }

    #[test]
    fn a_task_waits_for_one_that_is_running() {
        let budget = Budget::new(100);
        let (running, mut waiting) = (holding(&budget, 1, 70), holding(&budget, 2, 0));
        thread::scope(|scope| {
            scope.spawn(|| waiting.resize_within(10..=60).unwrap());
            await_a_waiter(&budget);
            drop(running);
        });
        assert_eq!((waiting.bytes(), budget.peak()), (60, 70));
    }

    #[test]
    fn a_task_that_is_alone_settles_for_what_is_free_or_passes_the_limit() {
        let budget = Budget::new(100);
        let (_own, mut more) = (holding(&budget, 1, 30), holding(&budget, 1, 0));
        more.resize_within(10..=500).unwrap();
        assert_eq!(more.bytes(), 70);
        more.resize_within(200..=500).unwrap();
        assert_eq!(more.bytes(), 200);
    }

    #[test]
    fn of_tasks_that_wait_for_each_other_one_at_a_time_passes_the_limit() {
        let (budget, start) = (Budget::new(100), Barrier::new(10));
        thread::scope(|scope| {
            for task in 0..10 {
                let (mut reservation, start) = (holding(&budget, task, 10), &start);
                scope.spawn(move || {
                    start.wait();
                    reservation.resize_or_wait(25).unwrap();
                    reservation.resize_or_wait(35).unwrap();
                });
            }
        });
        assert_eq!((budget.peak(), budget.held(Holder::Task)), (125, 0));
    }

    #[test]
    fn a_task_behind_a_lock_does_not_keep_the_locks_holder_waiting() {
        let (budget, shared) = (Budget::new(100), Mutex::new(()));
        let (_blocked, mut loading) = (holding(&budget, 1, 70), holding(&budget, 2, 0));
        let (guard, start) = (lock(&shared), Instant::now());
        thread::scope(|scope| {
            scope.spawn(|| drop(budget.for_task(1).lock(&shared).unwrap()));
            loading.resize_or_wait(50).unwrap();
            drop(guard);
        });
        assert!(start.elapsed() < ledger::STALL, "it took a stall to go on");
    }

    #[test]
    fn a_killed_task_stops_waiting() {
        struct Killed;
        impl Task for Killed {
            fn id(&self) -> i64 {
                2
            }
            fn fail_if_killed(&self) -> Result<()> {
                Err(std::io::Error::other("killed").into())
            }
        }
        let budget = Budget::new(100);
        let _running = holding(&budget, 1, 70);
        let mut killed = budget.for_task(Killed).reservation(Holder::Task);
        assert_eq!(killed.resize_or_wait(50).unwrap_err().to_string(), "killed");
        assert!(!budget.ledger().has_waiters());
    }
}
