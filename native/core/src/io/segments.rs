//! Serves the Parquet crate's small reads from a few large ones.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::InputFile;
use crate::error::lock;
use crate::{Error, Result};

/// What is fetched for a header that lies outside every segment.
const STRAY_HEADER_BYTES: u64 = 256;
/// Segments are fetched together if they start in the same stretch of this size.
const JOINT_BYTES: u64 = 16 << 20;

/// The parts of a file that one reader expects to need, in order. It holds one at a time, and
/// fetches none before it is asked for.
#[derive(Clone)]
pub struct Segments(Arc<Shared>);

struct Shared {
    file: Arc<InputFile>,
    planned: Vec<Range<u64>>,
    /// A read that serves this reader's only segment, and its neighbours' too.
    joint: Option<Arc<JointRead>>,
    /// The segment in memory, and its offset.
    current: Mutex<(u64, Bytes)>,
    /// The Parquet crate flattens errors to text, so ours wait here for `explain`.
    failure: Mutex<Option<Error>>,
}

struct JointRead {
    range: Range<u64>,
    bytes: Mutex<Option<Bytes>>,
}

impl JointRead {
    fn part(&self, file: &InputFile, part: &Range<u64>) -> Result<Bytes> {
        let whole = match &mut *lock(&self.bytes) {
            Some(whole) => whole.clone(),
            unread => unread.insert(file.read(self.range.clone())?).clone(),
        };
        Ok(whole.slice(
            (part.start - self.range.start) as usize..(part.end - self.range.start) as usize,
        ))
    }
}

impl Segments {
    /// `planned` must be sorted, and must not overlap.
    pub fn new(file: Arc<InputFile>, planned: Vec<Range<u64>>) -> Self {
        Self::with_joint(file, planned, None)
    }

    /// One for each of `plans`. On remote storage, plans of one segment each that touch are fetched
    /// together, since a request costs more than a small column's bytes.
    pub fn for_columns(file: &Arc<InputFile>, plans: Vec<Vec<Range<u64>>>) -> Vec<Self> {
        let is_joinable = |&index: &usize| plans[index].len() == 1 && !file.is_local();
        let mut singles: Vec<_> = (0..plans.len())
            .filter(is_joinable)
            .map(|i| (plans[i][0].clone(), i))
            .collect();
        singles.sort_by_key(|(range, _)| range.start);
        let mut joints = vec![None; plans.len()];
        let is_together = |a: &Range<u64>, b: &Range<u64>| {
            a.end == b.start && a.start / JOINT_BYTES == b.start / JOINT_BYTES
        };
        for touching in singles
            .chunk_by(|(a, _), (b, _)| is_together(a, b))
            .filter(|touching| touching.len() > 1)
        {
            let range = touching[0].0.start..touching[touching.len() - 1].0.end;
            let joint = Arc::new(JointRead {
                range,
                bytes: Mutex::default(),
            });
            touching
                .iter()
                .for_each(|&(_, index)| joints[index] = Some(Arc::clone(&joint)));
        }
        let pairs = plans.into_iter().zip(joints);
        pairs
            .map(|(planned, joint)| Self::with_joint(Arc::clone(file), planned, joint))
            .collect()
    }

    fn with_joint(
        file: Arc<InputFile>,
        planned: Vec<Range<u64>>,
        joint: Option<Arc<JointRead>>,
    ) -> Self {
        Self(Arc::new(Shared {
            file,
            planned,
            joint,
            current: Mutex::default(),
            failure: Mutex::default(),
        }))
    }

    /// The real cause of an error that the Parquet crate met while it read from here.
    pub fn explain(&self, error: ParquetError) -> Error {
        lock(&self.0.failure).take().unwrap_or_else(|| error.into())
    }

    pub fn memory(&self) -> usize {
        lock(&self.0.current).1.len()
    }

    /// At least one byte from `offset` on, and as many more as one fetch gives.
    fn bytes_from(&self, offset: u64, stray_len: u64) -> Result<Bytes> {
        let Shared {
            file,
            planned,
            joint,
            current,
            ..
        } = &*self.0;
        let (start, bytes) = &mut *lock(current);
        if !(*start..*start + bytes.len() as u64).contains(&offset) {
            let next = planned.get(planned.partition_point(|segment| segment.end <= offset));
            let Some(segment) = next.filter(|s| s.start <= offset && offset >= *start) else {
                let end = offset.saturating_add(stray_len).min(file.size());
                return file.read(offset..end.max(offset.saturating_add(1)));
            };
            let spare = std::mem::take(bytes).try_into_mut().map(Vec::from);
            *bytes = match joint {
                Some(joint) => joint.part(file, segment)?,
                None => file.read_into(segment.clone(), spare.unwrap_or_default())?,
            };
            *start = segment.start;
        }
        Ok(bytes.slice((offset - *start) as usize..))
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
