//! Serves the small reads of pages and their headers from a few large ones.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::InputFile;
use super::request::Request;
use crate::Result;

/// The bytes that one column's reader expects to need.
#[derive(Default)]
pub struct ColumnReads {
    /// These are sorted, and do not overlap.
    pub segments: Vec<Range<u64>>,
    /// Whether the first segment, the dictionary, may show that no other is needed.
    pub waits_for_dictionary: bool,
}

impl ColumnReads {
    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|part| part.end - part.start).sum()
    }

    /// The segments that may share a request with others. A shared response stays in memory until
    /// its last reader is done, so only a column that holds all its segments at once has any.
    fn shareable(&self, prefetch_bytes: u64) -> &[Range<u64>] {
        match self.segments.len() == 1 || self.bytes() <= prefetch_bytes {
            true => (self.segments.get(usize::from(self.waits_for_dictionary)..)).unwrap_or(&[]),
            false => &[],
        }
    }
}

/// Reads the *segments* of a file: the byte ranges that one column's reader expects to need, in
/// order. One segment is buffered at a time. None is fetched before it is needed, unless
/// [`read_ahead`](Self::read_ahead) or [`request_first`](Self::request_first) is called.
pub struct Segments {
    file: Arc<InputFile>,
    planned: Vec<Range<u64>>,
    /// The segment in memory, and its offset.
    bytes: Bytes,
    start: u64,
    /// The index of the first segment that has been neither read nor skipped.
    next: usize,
    /// On remote storage, the request for each segment that may still be needed.
    requests: Vec<Option<Arc<Request>>>,
    /// How many bytes beyond the buffered segment are requested in advance.
    prefetch_bytes: u64,
}

impl Segments {
    /// Creates a reader for each of `plans`. Bytes outside a plan are fetched when they are asked
    /// for, and are not kept. `sent` has any requests that are under way already.
    pub fn for_columns(
        file: &Arc<InputFile>,
        plans: Vec<ColumnReads>,
        prefetch_bytes: u64,
        sent: &[Arc<Request>],
    ) -> Vec<Self> {
        let shared = match file.is_local() {
            true => Vec::new(),
            false => {
                let ranges = plans.iter().flat_map(|plan| plan.shareable(prefetch_bytes));
                Request::covering(file, ranges.cloned().collect())
            }
        };
        let request = |segment: &Range<u64>| {
            (Request::find(sent, segment).or_else(|| Request::find(&shared, segment)))
                .unwrap_or_else(|| Request::new(file, segment.clone()))
        };
        let segments = plans.into_iter().map(|plan| Self {
            file: Arc::clone(file),
            requests: match file.is_local() {
                true => Vec::new(),
                false => plan.segments.iter().map(request).map(Some).collect(),
            },
            planned: plan.segments,
            bytes: Bytes::new(),
            start: 0,
            next: 0,
            prefetch_bytes: 0,
        });
        segments.collect()
    }

    /// The most bytes that this reader holds at once, if it reads ahead by `prefetch_bytes` bytes.
    pub fn max_memory(&self, prefetch_bytes: u64) -> usize {
        let sizes = self.planned.iter().map(|part| part.end - part.start);
        let (first, largest) = (sizes.clone().next(), sizes.clone().max());
        let most = match self.file.is_local() {
            true => largest.unwrap_or(0),
            // The first segment is kept even if it is skipped, since it may be a dictionary.
            false => first.unwrap_or(0) + largest.map_or(0, |size| size + size.max(prefetch_bytes)),
        };
        most.min(sizes.sum()) as usize
    }

    /// Requests the first segment, which is the dictionary if there is one.
    pub fn request_first(&self) {
        if let Some(Some(first)) = self.requests.first() {
            first.start();
        }
    }

    /// Turns on read-ahead. The next segment is then always requested in advance, and so are
    /// further ones while they fit in `prefetch_bytes` bytes.
    pub fn read_ahead(&mut self, prefetch_bytes: u64) {
        self.prefetch_bytes = prefetch_bytes;
        self.request_next();
    }

    fn request_next(&self) {
        let mut room = self.prefetch_bytes;
        for (request, segment) in self.requests.iter().zip(&self.planned).skip(self.next) {
            let size = segment.end - segment.start;
            if size > room && (room < self.prefetch_bytes || room == 0) {
                break;
            }
            request.iter().for_each(|request| request.start());
            room = room.saturating_sub(size);
        }
    }

    /// Returns at least one byte from `offset` on: the rest of the segment that contains `offset`,
    /// or up to `unplanned_len` bytes if `offset` is outside the plan.
    pub fn bytes_from(&mut self, offset: u64, unplanned_len: usize) -> Result<Bytes> {
        if self.holds(offset) {
            return Ok(self.bytes.slice((offset - self.start) as usize..));
        }
        let index = self.planned.partition_point(|part| part.end <= offset);
        let segment = self.planned.get(index).filter(|part| part.start <= offset);
        let request = segment.and_then(|_| self.requests.get_mut(index)?.take());
        let Some(segment) = segment.filter(|_| index >= self.next).cloned() else {
            // A skipped segment that still has its request is the dictionary, which is read only
            // once a page turns out to need it.
            if let Some((request, segment)) = request.zip(segment) {
                return request.part(&(offset..segment.end));
            }
            let end = offset
                .saturating_add(unplanned_len as u64)
                .min(self.file.size());
            return self.file.read(offset..end.max(offset.saturating_add(1)));
        };
        let passed = self.requests.iter_mut().take(index).skip(self.next.max(1));
        passed.for_each(|request| *request = None);
        self.next = index + 1;
        let spare = std::mem::take(&mut self.bytes).try_into_mut().ok();
        let spare = spare.filter(|_| request.is_none()).map(Vec::from);
        self.request_next();
        self.start = offset;
        self.bytes = match request {
            Some(request) => request.part(&(offset..segment.end))?,
            None => self
                .file
                .read_into(offset..segment.end, spare.unwrap_or_default())?,
        };
        Ok(self.bytes.clone())
    }

    /// The `len` bytes from `offset` on, which are copied only if they span segments.
    pub fn exactly(&mut self, offset: u64, len: usize) -> Result<Bytes> {
        let mut joined = Vec::new();
        while joined.len() < len {
            let missing = len - joined.len();
            let mut part = self.bytes_from(offset + joined.len() as u64, missing)?;
            part.truncate(missing);
            if part.len() == len {
                return Ok(part);
            }
            joined.reserve_exact(missing);
            joined.extend_from_slice(&part);
        }
        Ok(joined.into())
    }

    pub fn file_size(&self) -> u64 {
        self.file.size()
    }

    fn holds(&self, offset: u64) -> bool {
        (self.start..self.start + self.bytes.len() as u64).contains(&offset)
    }
}
