//! Turns the pages of one column chunk into values, under a mask of wanted rows.
//!
//! The `parquet` crate finds, checks and decompresses pages, and decodes the rare encodings. The
//! plain and dictionary encodings are decoded here, so that unwanted values are dropped straight
//! from the page and dictionary keys stay keys.

mod chunk;
mod convert;
mod hybrid;
mod output;
mod page;
mod pages;
mod plain;
mod source;
mod transcode;

pub use chunk::ChunkDecoder;
pub use convert::Conversion;
pub use output::{Decoded, Levels};
pub use pages::Pages;
