//! Brings a write's rows into the tasks and the order that its table asks for, without leaving
//! batches.
//!
//! A [`Splitter`] cuts each batch into *pieces*, one for each shuffle partition. The engine's own
//! shuffle carries a piece as one binary value, and an [`Assembler`] makes batches of the pieces
//! that reach a task. A [`Sorter`] then orders them. For a distribution by range, a [`Sampler`] runs
//! first. Rows that another engine computed come in through an [`Importer`].

mod assembler;
mod expanded;
mod importer;
mod keys;
mod merge;
mod piece;
mod runs;
mod sampler;
mod sorter;
mod spark_hash;
mod splitter;

pub use assembler::Assembler;
pub use importer::Importer;
pub use sampler::Sampler;
pub use sorter::Sorter;
pub use splitter::Splitter;

use crate::memory::Budget;

/// The size of the batches and pieces that a task makes. Each step of a shuffle holds a few.
fn step_bytes(budget: &Budget) -> usize {
    (budget.share() / 32).clamp(32 << 10, 4 << 20)
}

/// How many of the leading `sizes` fit into `limit`, and their sum. The first always counts, since
/// a row cannot be divided.
fn leading_within(sizes: impl Iterator<Item = usize>, limit: usize) -> (usize, usize) {
    let (mut count, mut sum) = (0, 0);
    for size in sizes {
        if count > 0 && sum + size > limit {
            break;
        }
        (count, sum) = (count + 1, sum + size);
    }
    (count, sum)
}
