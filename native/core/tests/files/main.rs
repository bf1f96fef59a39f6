//! Scans and writes, compared with a model and with the `parquet` crate's own reader and writer.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests fail by panicking")]

mod batches;
mod damage;
mod decoding;
mod delta;
mod equality;
mod fixture;
mod fuzz;
mod importing;
mod partitioning;
mod reading_less;
mod remote;
mod short_of_memory;
mod shuffling;
mod specs;
mod vectors;
mod writing;
