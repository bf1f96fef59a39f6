//! Threads that wait for remote storage, so that a task's own thread need not.
//!
//! Work done ahead is only ever a head start: whoever needs its result does it if no thread has
//! begun, and does it again if it failed. So no task waits for a free thread, and every error is
//! met on the task's own.

use std::sync::{Arc, LazyLock, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Result;
use crate::error::lock;

/// The most requests that an executor has under way ahead of need. It is below the 50 connections
/// that Iceberg's S3 client allows by default, so that tasks get the rest.
const THREADS: usize = 32;

static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new()
        .num_threads(THREADS)
        .thread_name(|index| format!("serac-read-{index}"))
        // The work is then done again, where its panic becomes an error.
        .panic_handler(|_| {});
    builder.build().ok()
});

/// A value that another thread may have made by the time that it is needed.
pub struct Ahead<T>(Arc<Mutex<State<T>>>);

enum State<T> {
    Wanted,
    Made(T),
    Taken,
}

impl<T> Default for Ahead<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(State::Wanted)))
    }
}

impl<T: Send + 'static> Ahead<T> {
    /// Has `make` run soon, unless the value is made, taken or dropped first.
    pub fn start(&self, make: impl FnOnce() -> Result<T> + Send + 'static) {
        let wanted = Arc::downgrade(&self.0);
        let job = move || {
            let Some(state) = wanted.upgrade() else {
                return;
            };
            if let Ok(mut state) = state.try_lock()
                && matches!(*state, State::Wanted)
                && let Ok(value) = make()
            {
                *state = State::Made(value);
            }
        };
        if let Some(pool) = &*POOL {
            pool.spawn_fifo(job);
        }
    }

    /// The value, if a thread has made it or is making it.
    pub fn take(self) -> Option<T> {
        match std::mem::replace(&mut *lock(&self.0), State::Taken) {
            State::Made(value) => Some(value),
            _ => None,
        }
    }

    /// A copy of the value, which `make` makes if no thread has.
    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<T>
    where
        T: Clone,
    {
        let mut state = lock(&self.0);
        if let State::Made(value) = &*state {
            return Ok(value.clone());
        }
        let value = make()?;
        *state = State::Made(value.clone());
        Ok(value)
    }
}
