//! Page compression.

use std::io::{self, Write};
use std::sync::Mutex;

use parquet::basic::CompressionCodec;
use zstd::bulk::Compressor;

use crate::error::lock;
use crate::spec::Codec;

/// A pool of idle zstd contexts. Each uses a megabyte or two, so only as many exist as have been in
/// use at once. Thread-local contexts would outlive the writers that reserved memory for them.
static CONTEXTS: Mutex<Vec<Compressor<'static>>> = Mutex::new(Vec::new());

/// Frees all idle contexts but one, when a writer ends.
pub fn free_idle_contexts() {
    lock(&CONTEXTS).truncate(1);
}

impl Codec {
    pub(super) fn id(self) -> CompressionCodec {
        match self {
            Self::Uncompressed => CompressionCodec::UNCOMPRESSED,
            Self::Snappy => CompressionCodec::SNAPPY,
            Self::Lz4 => CompressionCodec::LZ4,
            Self::Lz4Raw => CompressionCodec::LZ4_RAW,
            Self::Gzip(_) => CompressionCodec::GZIP,
            Self::Zstd(_) => CompressionCodec::ZSTD,
        }
    }

    pub(super) fn compress(self, page: Vec<u8>) -> io::Result<Vec<u8>> {
        match self {
            Self::Uncompressed => Ok(page),
            Self::Snappy => Ok(snap::raw::Encoder::new().compress_vec(&page)?),
            Self::Lz4 => Ok(hadoop_lz4(&page)),
            Self::Lz4Raw => Ok(lz4_flex::block::compress(&page)),
            Self::Gzip(level) => {
                let mut gzip =
                    flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
                gzip.write_all(&page)?;
                gzip.finish()
            }
            Self::Zstd(level) => {
                let idle = lock(&CONTEXTS).pop();
                let mut zstd = idle.unwrap_or_default();
                zstd.set_compression_level(level)?;
                let compressed = zstd.compress(&page)?;
                lock(&CONTEXTS).push(zstd);
                Ok(compressed)
            }
        }
    }
}

/// Compresses `page` as blocks that each follow their two sizes.
fn hadoop_lz4(page: &[u8]) -> Vec<u8> {
    // Hadoop's reader has a buffer of 256 KB for a block, whether compressed or not.
    const BLOCK_BYTES: usize = 128 << 10;
    let mut framed = Vec::new();
    for block in page.chunks(BLOCK_BYTES) {
        let compressed = lz4_flex::block::compress(block);
        framed.extend((block.len() as u32).to_be_bytes());
        framed.extend((compressed.len() as u32).to_be_bytes());
        framed.extend(compressed);
    }
    framed
}
