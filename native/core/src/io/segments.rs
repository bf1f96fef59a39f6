//! Serves the Parquet crate's small reads from a few large ones.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::InputFile;
use super::request::Request;
use crate::error::lock;
use crate::{Error, Result};

/// What is fetched for a header that lies outside every segment.
const STRAY_HEADER_BYTES: u64 = 256;

/// The parts of a file that one reader expects to need, in order. It holds one at a time, and
/// fetches none before it is asked for, until it is told to [`read_ahead`](Self::read_ahead).
#[derive(Clone)]
pub struct Segments(Arc<Shared>);

struct Shared {
    file: Arc<InputFile>,
    planned: Vec<Range<u64>>,
    cursor: Mutex<Cursor>,
    /// The Parquet crate flattens errors to text, so ours wait here for `explain`.
    failure: Mutex<Option<Error>>,
}

#[derive(Default)]
struct Cursor {
    /// The segment in memory, and its offset.
    bytes: Bytes,
    start: u64,
    /// The first segment that is neither read nor passed over.
    next: usize,
    /// On remote storage, the request for each segment that may still be needed.
    requests: Vec<Option<Arc<Request>>>,
    /// How many bytes past the segment in memory are requested.
    lead: u64,
}

impl Segments {
    /// For reads that are not known in advance.
    pub fn unplanned(file: Arc<InputFile>) -> Self {
        Self::new(file, Vec::new(), Vec::new())
    }

    /// One for each of `plans`, whose segments must be sorted and must not overlap.
    pub fn for_columns(file: &Arc<InputFile>, plans: Vec<Vec<Range<u64>>>) -> Vec<Self> {
        let requests = match file.is_local() {
            true => vec![Vec::new(); plans.len()],
            false => Request::for_columns(file, &plans),
        };
        let pairs = plans.into_iter().zip(requests);
        pairs
            .map(|(planned, requests)| Self::new(Arc::clone(file), planned, requests))
            .collect()
    }

    fn new(file: Arc<InputFile>, planned: Vec<Range<u64>>, requests: Vec<Arc<Request>>) -> Self {
        let requests = requests.into_iter().map(Some).collect();
        Self(Arc::new(Shared {
            file,
            planned,
            cursor: Mutex::new(Cursor {
                requests,
                ..Cursor::default()
            }),
            failure: Mutex::default(),
        }))
    }

    /// Requests the first segment, which is the dictionary if there is one.
    pub fn request_first(&self) {
        if let Some(Some(first)) = lock(&self.0.cursor).requests.first() {
            first.start();
        }
    }

    /// From now on keeps the next segment requested, and more while they fit in `lead` bytes.
    pub fn read_ahead(&self, lead: u64) {
        let mut cursor = lock(&self.0.cursor);
        cursor.lead = lead;
        self.request_next(&cursor);
    }

    fn request_next(&self, cursor: &Cursor) {
        let mut room = cursor.lead;
        let upcoming = cursor
            .requests
            .iter()
            .zip(&self.0.planned)
            .skip(cursor.next);
        for (request, segment) in upcoming {
            let size = segment.end - segment.start;
            if size > room && (room < cursor.lead || room == 0) {
                break;
            }
            request.iter().for_each(|request| request.start());
            room = room.saturating_sub(size);
        }
    }

    /// The real cause of an error that the Parquet crate met while it read from here.
    pub fn explain(&self, error: ParquetError) -> Error {
        lock(&self.0.failure).take().unwrap_or_else(|| error.into())
    }

    pub fn memory(&self) -> usize {
        let cursor = lock(&self.0.cursor);
        let requested = cursor
            .requests
            .iter()
            .zip(&self.0.planned)
            .filter(|(request, _)| request.as_ref().is_some_and(|request| request.is_started()));
        cursor.bytes.len()
            + requested
                .map(|(_, segment)| (segment.end - segment.start) as usize)
                .sum::<usize>()
    }

    /// At least one byte from `offset` on, and as many more as one fetch gives.
    fn bytes_from(&self, offset: u64, stray_len: u64) -> Result<Bytes> {
        let Shared { file, planned, .. } = &*self.0;
        let cursor = &mut *lock(&self.0.cursor);
        if !(cursor.start..cursor.start + cursor.bytes.len() as u64).contains(&offset) {
            let index = planned.partition_point(|segment| segment.end <= offset);
            let segment = planned.get(index).filter(|segment| segment.start <= offset);
            let request = segment.and_then(|_| cursor.requests.get_mut(index)?.take());
            let Some(segment) = segment.filter(|_| index >= cursor.next) else {
                // A dictionary is read late, once a page turns out to need it.
                if let Some((request, segment)) = request.zip(segment) {
                    return request.part(&(offset..segment.end));
                }
                let end = offset.saturating_add(stray_len).min(file.size());
                return file.read(offset..end.max(offset.saturating_add(1)));
            };
            let passed = cursor
                .requests
                .iter_mut()
                .take(index)
                .skip(cursor.next.max(1));
            passed.for_each(|request| *request = None);
            cursor.next = index + 1;
            let spare = std::mem::take(&mut cursor.bytes)
                .try_into_mut()
                .map(Vec::from)
                .ok()
                .filter(|_| request.is_none());
            self.request_next(cursor);
            cursor.bytes = match request {
                Some(request) => request.part(segment)?,
                None => file.read_into(segment.clone(), spare.unwrap_or_default())?,
            };
            cursor.start = segment.start;
        }
        Ok(cursor.bytes.slice((offset - cursor.start) as usize..))
    }

    fn exactly(&self, offset: u64, len: usize) -> Result<Bytes> {
        let mut joined = Vec::new();
        while joined.len() < len {
            let missing = len - joined.len();
            let mut part = self.bytes_from(offset + joined.len() as u64, missing as u64)?;
            part.truncate(missing);
            if part.len() == len {
                return Ok(part);
            }
            joined.extend_from_slice(&part);
        }
        Ok(joined.into())
    }

    fn remember(&self, error: Error) -> io::Error {
        let flattened = io::Error::other(error.to_string());
        *lock(&self.0.failure) = Some(error);
        flattened
    }
}

impl Length for Segments {
    fn len(&self) -> u64 {
        self.0.file.size()
    }
}

impl ChunkReader for Segments {
    type T = Stream;

    fn get_read(&self, offset: u64) -> Result<Stream, ParquetError> {
        Ok(Stream {
            segments: self.clone(),
            offset,
            unread: Bytes::new(),
        })
    }

    fn get_bytes(&self, offset: u64, len: usize) -> Result<Bytes, ParquetError> {
        Ok(self.exactly(offset, len).map_err(|e| self.remember(e))?)
    }
}

/// Reads on from an offset, for headers whose length is not known.
pub struct Stream {
    segments: Segments,
    offset: u64,
    unread: Bytes,
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && !buffer.is_empty() {
            let fetched = self.segments.bytes_from(self.offset, STRAY_HEADER_BYTES);
            self.unread = fetched.map_err(|e| self.segments.remember(e))?;
            self.offset += self.unread.len() as u64;
        }
        let len = buffer.len().min(self.unread.len());
        self.unread.copy_to_slice(&mut buffer[..len]);
        Ok(len)
    }
}
