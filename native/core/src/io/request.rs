//! Sends reads to remote storage. Adjacent columns share one request, because a request's
//! latency costs more than transferring their bytes.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;

use super::{Ahead, InputFile};
use crate::Result;

/// The most bytes in a request. Stores bill for each, and at this size its latency is a small part
/// of its time.
pub const MAX_REQUEST_BYTES: u64 = 16 << 20;

/// One ranged read, which may be sent ahead of need and shared between columns.
pub struct Request {
    file: Arc<InputFile>,
    range: Range<u64>,
    bytes: Ahead<Bytes>,
    is_started: AtomicBool,
}

impl Request {
    pub fn new(file: &Arc<InputFile>, range: Range<u64>) -> Arc<Self> {
        Arc::new(Self {
            file: Arc::clone(file),
            range,
            bytes: Ahead::default(),
            is_started: AtomicBool::new(false),
        })
    }

    /// Requests that cover `ranges`, in the order of the file. Adjacent ranges share a request, and
    /// no range is divided.
    pub fn covering(file: &Arc<InputFile>, mut ranges: Vec<Range<u64>>) -> Vec<Arc<Self>> {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, joint| {
            let joins = next.start == joint.end && next.end - joint.start <= MAX_REQUEST_BYTES;
            if joins {
                joint.end = next.end;
            }
            joins
        });
        (ranges.into_iter().map(|range| Self::new(file, range))).collect()
    }

    /// The one of `requests`, which are in the order of the file, that has all of `range`.
    pub fn find(requests: &[Arc<Self>], range: &Range<u64>) -> Option<Arc<Self>> {
        let earlier = requests.partition_point(|request| request.range.start <= range.start);
        (requests[..earlier].last())
            .filter(|request| range.end <= request.range.end)
            .cloned()
    }

    /// Sends the request from a background thread, unless it was started or its bytes are cached.
    pub fn start(&self) {
        if !self.is_started.swap(true, Relaxed) && !self.file.holds(&self.range) {
            let (file, range) = (Arc::clone(&self.file), self.range.clone());
            self.bytes.start(move || file.read(range));
        }
    }

    /// Waits for the response, and returns the bytes at the file offsets in `part`.
    pub fn part(&self, part: &Range<u64>) -> Result<Bytes> {
        let fetch = || self.bytes.get(|| self.file.read(self.range.clone()));
        let whole = self.file.metrics.waiting(fetch)?;
        let at = |offset: u64| (offset - self.range.start) as usize;
        Ok(whole.slice(at(part.start)..at(part.end)))
    }
}
