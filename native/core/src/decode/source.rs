//! A chunk's bytes as the `parquet` crate reads them, with each page's size checked on the way.

use std::io::{self, Read};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::io::Segments;
use crate::limits::check_page;

/// Enough for a header's first two fields.
const PREFIX_BYTES: usize = 12;

pub struct Source {
    pub segments: Segments,
    /// With one, the crate takes a page and its header at once. Without, it streams the header.
    pub has_layout: bool,
    pub max_page_bytes: u64,
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.segments.len()
    }
}

impl ChunkReader for Source {
    type T = Header;

    fn get_read(&self, offset: u64) -> Result<Header> {
        Ok(Header {
            stream: self.segments.get_read(offset)?,
            prefix: Vec::new(),
            max_page_bytes: self.max_page_bytes,
        })
    }

    fn get_bytes(&self, offset: u64, len: usize) -> Result<Bytes> {
        let bytes = self.segments.get_bytes(offset, len)?;
        if self.has_layout {
            check_page(&bytes, self.max_page_bytes)
                .map_err(|e| ParquetError::General(e.to_string()))?;
        }
        Ok(bytes)
    }
}

pub struct Header {
    stream: <Segments as ChunkReader>::T,
    prefix: Vec<u8>,
    max_page_bytes: u64,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stream.read(buffer)?;
        if self.prefix.len() < PREFIX_BYTES {
            self.prefix.extend(&buffer[..len]);
            check_page(&self.prefix, self.max_page_bytes).map_err(io::Error::other)?;
        }
        Ok(len)
    }
}
