//! Puts the rows of several sources in order. Rows with equal keys keep the order of their sources.
//!
//! A source is a block in memory, or a sorted run with one of its blocks in memory. Each *round*
//! sorts all rows in memory that no unread row can precede. If there are no runs, the first round is
//! the whole sort.

use std::mem::replace;
use std::ops::Range;

use arrow_row::Rows;

use super::expanded::{Place, interleave};
use super::keys::Keys;
use super::leading_within;
use super::runs::Run;
use crate::Result;
use crate::column::{Column, ColumnSet};

/// What a row takes beside its values and its key: its size, its entry, and its place in the
/// order of its block.
const BYTES_PER_ROW: usize = size_of::<usize>() + size_of::<Entry>() + size_of::<u32>();
const PREFIX_BYTES: usize = 16;

/// Expanded rows with their keys.
pub struct Block {
    columns: Vec<Column>,
    /// Only rows that were in no round yet are sure to have their keys here.
    keys: Rows,
    /// The memory that each row takes while it is sorted.
    sizes: Vec<usize>,
}

/// A row that is being sorted. Its derived order compares two words of its key, and then its place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    prefix: [u64; 2],
    place: Place,
}

struct Source {
    block: Block,
    /// The first row of the block that was in no round yet.
    start: usize,
    unread: Option<Run>,
}

pub struct Merge {
    sources: Vec<Source>,
    round: Vec<Entry>,
    /// How many rows of the round have been returned.
    returned: usize,
}

impl Block {
    pub fn new(keys: &Keys, columns: Vec<Column>) -> Result<Self> {
        let borrowed: Vec<_> = columns.iter().collect();
        let (mut sizes, keys) = (
            keys.row_sizes(&borrowed, columns.len()),
            keys.encode(&borrowed)?,
        );
        for (size, key) in sizes.iter_mut().zip(&keys) {
            *size += key.data().len() + size_of::<usize>() + BYTES_PER_ROW;
        }
        Ok(Self {
            columns,
            keys,
            sizes,
        })
    }

    pub fn memory(&self) -> usize {
        let of_column = |column: &Column| size_of::<Column>() + column.memory();
        let values: usize = self.columns.iter().map(of_column).sum();
        values + self.keys.size() + self.sizes.len() * BYTES_PER_ROW
    }

    fn key(&self, row: usize) -> &[u8] {
        self.keys.row(row).data()
    }

    fn len(&self) -> usize {
        self.sizes.len()
    }

    /// The first row from `start` on that fails `test`, which must hold for a prefix of the rows.
    fn partition_point(&self, start: usize, test: impl Fn(&[u8]) -> bool) -> usize {
        let (mut low, mut high) = (start, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match test(self.key(middle)) {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }
}

impl Merge {
    /// Sorts blocks that are in no order.
    pub fn of_blocks(keys: &Keys, blocks: Vec<Block>) -> Result<Self> {
        let mut merge = Self::new(blocks.into_iter().map(|block| (block, None)));
        merge.start_round(keys)?;
        merge.align_blocks();
        Ok(merge)
    }

    /// Moves the rows within each block into the order of the round, which must have them all. One
    /// block fits into the cache, and afterwards each is read from front to back. Gathering rows from
    /// all blocks at random would miss the cache for every value.
    fn align_blocks(&mut self) {
        let list = |source: &Source| Vec::with_capacity(source.block.len());
        let mut orders: Vec<_> = self.sources.iter().map(list).collect();
        for Entry { place, .. } in &mut self.round {
            let order = &mut orders[place.source as usize];
            order.push(replace(&mut place.row, order.len() as u32));
        }
        for (Source { block, .. }, order) in self.sources.iter_mut().zip(orders) {
            (block.columns.iter_mut()).for_each(|column| *column = column.take(&order));
            block.sizes = order.iter().map(|&row| block.sizes[row as usize]).collect();
        }
    }

    pub fn of_runs(keys: &Keys, runs: Vec<Run>) -> Result<Self> {
        let mut sources = Vec::new();
        for mut run in runs {
            if let Some(first) = run.read_next(&keys.shapes)? {
                sources.push((Block::new(keys, first.columns)?, Some(run)));
            }
        }
        Ok(Self::new(sources.into_iter()))
    }

    fn new(sources: impl Iterator<Item = (Block, Option<Run>)>) -> Self {
        let source = |(block, unread)| Source {
            block,
            start: 0,
            unread,
        };
        Self {
            sources: sources.map(source).collect(),
            round: Vec::new(),
            returned: 0,
        }
    }

    /// The first `width` columns of the next rows, with the memory that those rows take in a block.
    /// That is at most `limit`, unless it is one row.
    pub fn next(
        &mut self,
        keys: &Keys,
        width: usize,
        limit: usize,
    ) -> Result<Option<(ColumnSet, usize)>> {
        if self.returned == self.round.len() {
            self.start_round(keys)?;
        }
        let places = self.round[self.returned..].iter().map(|entry| entry.place);
        let size = |at: Place| self.sources[at.source as usize].block.sizes[at.row as usize];
        let (rows, memory) = leading_within(places.clone().map(size), limit);
        if rows == 0 {
            return Ok(None);
        }
        let blocks = self.sources.iter().map(|source| &source.block.columns[..]);
        let places: Vec<_> = places.take(rows).collect();
        let columns = interleave(&blocks.collect::<Vec<_>>(), width, &places)?;
        self.returned += rows;
        Ok(Some((ColumnSet { rows, columns }, memory)))
    }

    fn start_round(&mut self, keys: &Keys) -> Result<()> {
        (self.round, self.returned) = (Vec::new(), 0);
        for source in &mut self.sources {
            if let (true, Some(run)) = (source.start == source.block.len(), &mut source.unread)
                && let Some(rows) = run.read_next(&keys.shapes)?
            {
                (source.block, source.start) = (Block::new(keys, rows.columns)?, 0);
            }
        }
        let ready = self.ready_rows();
        self.round.reserve_exact(ready.iter().map(Range::len).sum());
        for ((held, rows), source) in self.sources.iter_mut().zip(ready).zip(0..) {
            held.start = rows.end;
            self.round.extend(rows.map(|row| Entry {
                prefix: prefix(held.block.key(row), 0),
                place: Place {
                    source,
                    row: row as u32,
                },
            }));
        }
        let key = |at: Place| self.sources[at.source as usize].block.key(at.row as usize);
        sort(&mut self.round, key);
        Ok(())
    }

    /// For each source, the rows that come before every row that is still on disk.
    fn ready_rows(&self) -> Vec<Range<usize>> {
        let sources = self.sources.iter().enumerate();
        let bound = (sources.clone())
            .filter(|(_, source)| source.unread.as_ref().is_some_and(|run| !run.is_empty()))
            .map(|(index, source)| (source.block.key(source.block.len() - 1), index))
            .min();
        let ready = |(index, Source { block, start, .. }): (usize, &Source)| match bound {
            Some(bound) => *start..block.partition_point(*start, |key| (key, index) <= bound),
            None => *start..block.len(),
        };
        sources.map(ready).collect()
    }
}

/// Sorts by the prefixes, and then each group of ties by the next bytes of their keys. Comparing
/// whole keys would miss the cache at every comparison.
fn sort<'a>(entries: &mut [Entry], key: impl Fn(Place) -> &'a [u8]) {
    entries.sort_unstable();
    // Each item is a sorted part whose ties remain, with the number of bytes compared so far.
    let mut parts = vec![(entries, PREFIX_BYTES)];
    while let Some((part, depth)) = parts.pop() {
        let Some(first) = part.first().map(|entry| entry.prefix) else {
            continue;
        };
        let count = part
            .iter()
            .take_while(|entry| entry.prefix == first)
            .count();
        let (ties, rest) = part.split_at_mut(count);
        parts.push((rest, depth));
        // No key is a prefix of another, so if one of the ties has ended, they are all equal.
        if count > 1 && key(ties[0].place).len() > depth {
            for entry in &mut *ties {
                entry.prefix = prefix(key(entry.place), depth);
            }
            ties.sort_unstable();
            parts.push((ties, depth + PREFIX_BYTES));
        }
    }
}

fn prefix(key: &[u8], depth: usize) -> [u64; 2] {
    let rest = &key[depth..];
    let bytes = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; PREFIX_BYTES];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    let number = u128::from_be_bytes(bytes);
    [(number >> 64) as u64, number as u64]
}
