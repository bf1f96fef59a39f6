//! Gathers small writes into few calls on the engine's stream.

use std::io::{self, Write};

use crate::io::Sink;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;

pub struct Output {
    sink: Box<dyn Sink>,
    pub buffer: Vec<u8>,
    /// Set while the end of the file is written, so that it can be amended in `buffer`.
    pub is_holding: bool,
    /// The Parquet crate flattens errors to text, so the stream's own waits here.
    pub failure: Option<Error>,
}

impl Output {
    pub fn new(sink: Box<dyn Sink>) -> Self {
        Self {
            sink,
            buffer: Vec::new(),
            is_holding: false,
            failure: None,
        }
    }

    /// Sends the buffer on, and frees it: a task may have a thousand files open.
    pub fn drain(&mut self) -> Result<()> {
        self.sink.write(&std::mem::take(&mut self.buffer))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.drain()?;
        self.sink.finish()
    }

    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        if self.buffer.len() >= BUFFER_BYTES && !self.is_holding {
            self.sink.write(&self.buffer)?;
            self.buffer.clear();
        }
        self.buffer.extend_from_slice(bytes);
        Ok(())
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A buffered writer above flushes as it is dropped, and must not reach a failed stream.
        if self.failure.is_none() {
            self.failure = self.append(bytes).err();
        }
        self.failure.as_ref().map_or(Ok(bytes.len()), |error| {
            Err(io::Error::other(error.to_string()))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
