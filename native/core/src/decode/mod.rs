//! Turns the pages of one column chunk into values, under a mask of wanted rows.
//!
//! The `parquet` crate checks and decompresses pages, and decodes the rare encodings. The plain and
//! dictionary encodings are decoded here, so that unwanted values are never copied out of the page
//! and dictionary keys need not be expanded. Each buffer is charged to the reader's memory
//! reservation before it is allocated.

mod batch_budget;
mod chunk;
// Casts are linted in the modules that change a value's type. Elsewhere only sizes are cast.
#[warn(
    clippy::cast_possible_truncation,
    clippy::cast_possible_wrap,
    clippy::cast_sign_loss
)]
mod convert;
mod decompress;
mod dictionary;
mod header;
mod hybrid;
mod levels;
mod output;
mod page;
mod pages;
mod plain;
mod spill;
mod stream;
mod transcode;
mod values;

pub use batch_budget::{BatchBudget, COLUMN_COPIES};
pub use chunk::ChunkDecoder;
pub use convert::{Conversion, StoredType};
pub use output::{Decoded, Levels};
pub use pages::{Chunk, Pages};
