//! Scans and writes, compared with a model and with the `parquet` crate's own reader and writer.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests fail by panicking")]

mod damage;
mod decoding;
mod equality;
mod fixture;
mod reading_less;
mod vectors;
mod writing;
