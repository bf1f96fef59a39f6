//! The library that the JVM loads.
//!
//! Each export converts its arguments, calls one safe function inside [`guard`](guard::guard), and
//! converts the result. The Java side is the package `io.serac.spark.internal.bridge`.
//!
//! The system's allocator is used: mimalloc 3 crashes in a JVM whose threads come and go.

mod allocator;
mod arrays;
mod batch;
mod compute;
mod destination;
mod export;
mod guard;
mod handles;
mod import;
mod importer;
mod memory;
mod reader;
mod shared;
mod shuffle;
mod sink;
mod storage;
mod task;
mod vectors;
mod writer;
