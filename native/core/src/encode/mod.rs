//! Turns the values of one column chunk into finished pages.
//!
//! The `parquet` crate's column writers are not used: they write no page checksums, do not accept
//! dictionary keys as input, and keep a dictionary even when it saves no space. The encoding
//! choices here follow parquet-java's, so that the files resemble those that Iceberg writes.

mod chunk;
mod codec;
mod delta;
mod dictionary;
mod finished;
mod hybrid;
mod page;
mod spill;
// Casts are linted in the modules that change a value's type. Elsewhere only sizes are cast.
#[warn(
    clippy::cast_possible_truncation,
    clippy::cast_possible_wrap,
    clippy::cast_sign_loss
)]
mod statistics;
#[warn(
    clippy::cast_possible_truncation,
    clippy::cast_possible_wrap,
    clippy::cast_sign_loss
)]
mod stored;

pub use chunk::{ChunkEncoder, ChunkOptions, Entries};
pub use codec::free_idle_contexts;
pub use spill::Spill;
pub use statistics::Summary;
pub use stored::{Stored, parse_uuid};
