//! Scans of files that the `parquet` crate wrote, compared with what was written.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests fail by panicking")]

mod damage;
mod decoding;
mod equality;
mod fixture;
mod reading_less;
mod vectors;
