//! Keeps a scan's decoded delete files, its parsed filter and its top rows for all its tasks.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use crate::Result;
use crate::error::{internal, lock};
use crate::memory::Reservation;

/// How long an unused entry is kept. Entries expire by time because an executor is not told when a
/// scan ends.
const MAX_IDLE_TIME: Duration = Duration::from_secs(3);

/// What the tasks of an executor share, under keys that name their scan.
#[derive(Default)]
pub struct ScanCache {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: HashMap<String, Entry>,
    has_sweeper: bool,
}

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    last_used: Instant,
}

impl ScanCache {
    /// Returns the entry under `key`, creating it with `empty` if it is missing. An entry is never
    /// evicted while a caller holds its `Arc`.
    pub(crate) fn entry<T: Any + Send + Sync>(
        self: &Arc<Self>,
        key: String,
        empty: impl FnOnce() -> T,
    ) -> Result<Arc<T>> {
        let mut state = lock(&self.state);
        if !state.has_sweeper {
            let cache = Arc::downgrade(self);
            let sweeper = std::thread::Builder::new().name("serac-cache".to_owned());
            state.has_sweeper = sweeper.spawn(move || sweep(&cache)).is_ok();
        }
        let last_used = Instant::now();
        let entry = state.entries.entry(key).or_insert_with(|| Entry {
            value: Arc::new(empty()),
            last_used,
        });
        entry.last_used = last_used;
        Arc::clone(&entry.value)
            .downcast()
            .map_err(|_| internal!("two kinds of entry share a key"))
    }

    /// Drops every entry that no task is using.
    pub fn evict_idle(&self) {
        lock(&self.state).evict(Duration::ZERO);
    }

    /// Tries to resize `reservation`, evicting idle entries if the budget refuses at first. Returns
    /// whether the resize succeeded.
    pub(crate) fn make_room(&self, reservation: &mut Reservation, bytes: usize) -> bool {
        reservation.try_resize(bytes) || {
            self.evict_idle();
            reservation.try_resize(bytes)
        }
    }
}

impl State {
    fn evict(&mut self, idle_for: Duration) {
        let now = Instant::now();
        self.entries.retain(|_, entry| {
            let is_held = Arc::strong_count(&entry.value) > 1;
            if is_held {
                entry.last_used = now;
            }
            is_held || now - entry.last_used < idle_for
        });
    }
}

/// The body of the background thread that evicts expired entries. It ends when the cache is empty.
fn sweep(cache: &Weak<ScanCache>) {
    loop {
        std::thread::sleep(MAX_IDLE_TIME / 3);
        let Some(cache) = cache.upgrade() else { return };
        let mut state = lock(&cache.state);
        state.evict(MAX_IDLE_TIME);
        if state.entries.is_empty() {
            state.has_sweeper = false;
            return;
        }
    }
}
