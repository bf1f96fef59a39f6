//! The library that the JVM loads.
//!
//! Each export converts its arguments, calls one safe function inside [`guard`](guard::guard), and
//! converts the result. The Java side is the package `io.serac.spark.internal.bridge`.

mod arrays;
mod executor;
mod export;
mod guard;
mod handles;
mod import;
mod reader;
mod sink;
mod storage;
mod vectors;
mod writer;

/// A scan frees and allocates its buffers for every batch, which this allocator does without a
/// system call.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
