//! Reads byte ranges from the engine's files, local or remote, and writes new files as streams.

mod ahead;
mod local;
mod request;
mod segments;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use ahead::Ahead;
use bytes::Bytes;
pub use local::LocalFile;
pub(crate) use request::{MAX_REQUEST_BYTES, Request};
pub(crate) use segments::{ColumnReads, Segments};

use crate::error::ensure;
use crate::metrics::Metrics;
use crate::spec::FileRef;
use crate::{Context, Result};

/// Opens files by their location.
pub trait Storage: Send + Sync {
    /// Opens `file` for reading.
    fn open(&self, file: &FileRef) -> Result<Box<dyn ReadAt>>;

    /// Fails if the reading task has been killed. The reader calls this before each row group.
    fn fail_if_killed(&self) -> Result<()> {
        Ok(())
    }
}

/// An open file.
pub trait ReadAt: Send + Sync {
    /// The file's size in bytes.
    fn size(&self) -> u64;

    /// Fills `buffer` from `offset` on, or fails.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;

    /// Whether reads have so little latency, as on a local disk, that small ones are best.
    fn is_local(&self) -> bool;
}

/// A file being written. The engine deletes it if the task fails.
pub trait Sink: Send {
    /// The file's location, for error messages.
    fn path(&self) -> &str;

    /// Appends all of `bytes`, or fails.
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    /// Signals that all of the file's bytes have been written.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// An open file that checks the bounds of each read, records metrics and caches the file's tail.
pub(crate) struct InputFile {
    source: Box<dyn ReadAt>,
    metrics: Arc<Metrics>,
    /// The cached end of the file, where the footer and indexes are. A small file is cached whole.
    tail: Bytes,
}

impl InputFile {
    pub fn open(context: &Context, file: &FileRef) -> Result<Self> {
        Ok(Self {
            source: context.metrics.waiting(|| context.storage.open(file))?,
            metrics: Arc::clone(&context.metrics),
            tail: Bytes::new(),
        })
    }

    pub fn size(&self) -> u64 {
        self.source.size()
    }

    pub fn is_local(&self) -> bool {
        self.source.is_local()
    }

    /// Fetches the last `len` bytes, and serves later reads of them from memory.
    pub fn keep_tail(&mut self, len: u64) -> Result<()> {
        self.tail = self.read(self.size().saturating_sub(len)..self.size())?;
        Ok(())
    }

    /// The size of the cached tail in bytes.
    pub fn memory(&self) -> usize {
        self.tail.len()
    }

    fn holds(&self, range: &Range<u64>) -> bool {
        range.start >= self.size() - self.tail.len() as u64
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        self.read_into(range, Vec::new())
    }

    /// Like `read`, but reuses `buffer`, whose existing bytes need not be zeroed again.
    fn read_into(&self, range: Range<u64>, mut buffer: Vec<u8>) -> Result<Bytes> {
        let size = self.size();
        ensure!(
            range.start <= range.end && range.end <= size,
            "bytes {range:?} are past the end of the file, which has {size}"
        );
        let tail_start = size - self.tail.len() as u64;
        let in_tail = |offset: u64| offset.saturating_sub(tail_start) as usize;
        let kept = self.tail.slice(in_tail(range.start)..in_tail(range.end));
        let len = (range.end - range.start) as usize;
        if kept.len() == len {
            return Ok(kept);
        }
        buffer.reserve_exact(len.saturating_sub(buffer.len()));
        buffer.resize(len, 0);
        let (fetched, copied) = buffer.split_at_mut(len - kept.len());
        self.metrics
            .waiting(|| self.source.read_at(range.start, fetched))?;
        self.metrics.bytes_read.add(fetched.len());
        copied.copy_from_slice(&kept);
        Ok(buffer.into())
    }
}
