//! Reads and writes Parquet files and their deletes, in safe Rust that knows nothing of Java.
//!
//! Filters and deletes all narrow a single mask of row positions before the wide columns are
//! decoded, so that dropped rows cost little. A module uses only those listed after it:
//!
//! | Module | Job |
//! |---|---|
//! | [`scan`] | one task's splits, as the engine describes them |
//! | [`aggregate`] | one task's partial aggregate of a scan's batches |
//! | [`project`] | new columns for each of a scan's batches |
//! | [`shuffle`] | a write's rows, sent to their tasks and sorted there |
//! | [`write`](mod@write) | one task's data files and deletion vectors |
//! | [`deletes`] | deletion vectors, position and equality delete files |
//! | `file` | one Parquet file: its schema, what to skip, its batches |
//! | `encode` | one column chunk: values to pages |
//! | `expr` | Spark's expressions, on whole columns |
//! | `filter` | predicates on values and on their bounds |
//! | `decode` | one column chunk: pages to values |
//! | `limits` | sizes and depths that no real file has |
//! | `thrift` | the fields of a page's header or a footer |
//! | [`rows`] | batches to Spark's rows |
//! | [`io`] | ranged reads, and streams to write to |
//! | [`batch`] | rows that own their memory, and their view as an Arrow `RecordBatch` |
//! | [`spec`] | the typed messages that cross JNI |
//! | [`mod@column`], `keys`, `bitmaps`, [`positions`], [`schema`], `calendar`, `cache`, `context`, [`memory`], [`metrics`], `error` | what the others share |

#![forbid(unsafe_code)]

pub mod aggregate;
pub mod batch;
mod bitmaps;
mod cache;
mod calendar;
pub mod column;
mod context;
mod decode;
pub mod deletes;
mod encode;
mod error;
mod expr;
mod file;
mod filter;
pub mod io;
mod keys;
mod limits;
pub mod memory;
pub mod metrics;
pub mod positions;
pub mod project;
pub mod rows;
pub mod scan;
pub mod schema;
pub mod shuffle;
pub mod spec;
mod thrift;
pub mod write;

pub use cache::ScanCache;
pub use context::Context;
pub use error::{Error, Fault, Result};
