//! Page compression.

use std::cell::RefCell;
use std::io::{self, Write};

use parquet::basic::CompressionCodec;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    Uncompressed,
    Snappy,
    Lz4Raw,
    /// With its level.
    Gzip(u32),
    /// With its level.
    Zstd(i32),
}

thread_local! {
    /// A context is about a megabyte, so the columns that a thread writes share one.
    static ZSTD: RefCell<zstd::bulk::Compressor<'static>> = RefCell::default();
}

impl Codec {
    pub fn id(self) -> CompressionCodec {
        match self {
            Self::Uncompressed => CompressionCodec::UNCOMPRESSED,
            Self::Snappy => CompressionCodec::SNAPPY,
            Self::Lz4Raw => CompressionCodec::LZ4_RAW,
            Self::Gzip(_) => CompressionCodec::GZIP,
            Self::Zstd(_) => CompressionCodec::ZSTD,
        }
    }

    pub fn compress(self, page: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Self::Uncompressed => Ok(page),
            Self::Snappy => Ok(snap::raw::Encoder::new().compress_vec(&page)?),
            Self::Lz4Raw => Ok(lz4_flex::block::compress(&page)),
            Self::Gzip(level) => {
                let mut gzip =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
                gzip.write_all(&page)?;
                gzip.finish()
            }
            Self::Zstd(level) => ZSTD.with_borrow_mut(|zstd| {
                zstd.set_compression_level(level)?;
                zstd.compress(&page)
            }),
        }
    }
}
