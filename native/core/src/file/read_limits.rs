//! Reserves the memory for one row group, and decides how much to fetch and decode at a time.
//!
//! As memory gets scarcer, a reader first makes its reads and batches smaller, and then waits for
//! other tasks. If holding one page of every column would still use too much of the budget, the
//! reader *recycles* pages: a column frees its page after each batch, and decompresses it again for
//! the next.

use super::OpenFile;
use super::footer::RowGroup;
use super::sizing::SizeEstimate;
use crate::Result;
use crate::io::MAX_REQUEST_BYTES;

/// The size of a local read: large enough that the call costs little more than copying the bytes,
/// and small enough to fit the L2 cache.
const LOCAL_SEGMENT: u64 = 128 << 10;
/// The usual rows in a batch, which are enough to amortize the fixed cost of each column.
pub const USUAL_BATCH_ROWS: usize = 4096;
/// A batch of narrow rows grows past the usual row count up to this size, which fits the L2 cache.
const CACHED_BATCH_BYTES: usize = 512 << 10;
/// A batch of wide rows shrinks below the usual row count to stay within this size.
const MAX_BATCH_BYTES: usize = 8 << 20;
/// The rows in a batch with no columns. Such a batch is only a count, so it can be large.
pub const COUNT_ONLY_BATCH_ROWS: usize = 1 << 20;

/// The smallest sizes that reads and batches shrink to when memory is short.
const LEAST_SEGMENT: u64 = 16 << 10;
const LEAST_BATCH_ROWS: usize = 256;
const LEAST_BATCH_BYTES: usize = 64 << 10;

/// A reader that recycles pages asks for at least the memory that keeping them would need, divided
/// by this. It then decompresses each page about seven times.
const RECYCLING_DIVISOR: usize = 4;
/// A reader never recycles pages to get below this, since its batches would be tiny.
const LEAST_RECYCLING_BYTES: usize = 8 << 20;

/// How to read one row group within the memory reserved for it.
#[derive(Clone, Copy, Debug)]
pub struct ReadLimits {
    /// The size of one column's reads. If `None`, each page is fetched as it is needed.
    segment: Option<u64>,
    /// Set to the stored size of the wanted columns if they are all fetched at once, which takes the
    /// fewest requests. It overrides `segment`.
    whole: Option<u64>,
    pub max_rows: usize,
    /// A batch's target size in decoded bytes: the first for wide rows, the second for narrow ones.
    batch_bytes: usize,
    narrow_batch_bytes: usize,
    /// If pages are recycled, the most bytes that all columns together may keep between batches.
    pub resident_bytes: Option<usize>,
    /// The bytes reserved. `scratch` is the part of them set aside for the column being decoded.
    pub reserved: usize,
    scratch: usize,
}

/// The memory that a row group has turned out to need, when the footer's estimate was too low.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shortfall {
    total: usize,
    scratch: usize,
}

impl Shortfall {
    /// Records that a reader with `limits` was refused memory when it `needed` this much in all. Each
    /// refusal grows the next reservation geometrically, so that few retries are needed.
    pub fn raise(&mut self, limits: &ReadLimits, needed: usize) {
        self.total = self.total.max(needed + needed / 4);
        if limits.resident_bytes.is_some() {
            self.scratch =
                limits.scratch + limits.scratch / 2 + needed.saturating_sub(limits.reserved);
        }
    }
}

impl ReadLimits {
    /// The memory that reading `group` uses when memory is not short.
    pub fn memory_at_full_speed(file: &OpenFile, group: RowGroup, wanted_rows: usize) -> usize {
        let sizes = SizeEstimate::new(file, group);
        Self::full_speed(file, &sizes, group, wanted_rows).memory(&sizes)
    }

    /// Reserves memory for `group` on the file's meter, waiting for other tasks if necessary, and
    /// returns limits that fit the reservation.
    pub fn reserve(
        file: &OpenFile,
        group: RowGroup,
        wanted_rows: usize,
        shortfall: Shortfall,
    ) -> Result<Self> {
        let (budget, sizes) = (&file.context.budget, SizeEstimate::new(file, group));
        let held_otherwise = budget.held_by_task().saturating_sub(file.meter.reserved());
        let usable = budget.usable().saturating_sub(held_otherwise);
        let mut limits = Self::full_speed(file, &sizes, group, wanted_rows);
        limits.shrink(&sizes, budget.share(), usable);
        limits.scratch = sizes.scratch.min(usable / 2).max(shortfall.scratch);

        let total = limits.memory(&sizes).max(shortfall.total);
        let least = (limits.scratch + LEAST_RECYCLING_BYTES)
            .max(total.min(usable) / RECYCLING_DIVISOR)
            .min(total);
        let for_a_core = budget.share_of_a_core().saturating_sub(held_otherwise);
        // Recycling lets more tasks run at once. That pays only if few could run without it, and
        // not if a recycled page has to be fetched from remote storage again.
        let wanted = match file.input.is_local() && total > usable / RECYCLING_DIVISOR {
            true => for_a_core.max(total / RECYCLING_DIVISOR).min(total),
            false => total,
        };
        limits.reserved = file.meter.reserve(least..=wanted.min(usable))?;
        if limits.reserved < total {
            limits.recycle(file, &sizes);
            limits.max_rows = limits.rows_that_fit(&sizes, group, wanted_rows);
        }
        Ok(limits)
    }

    /// The size of one column's reads, unless each page is fetched as it is needed.
    pub fn segment_bytes(&self) -> Option<u64> {
        self.whole.map(|_| MAX_REQUEST_BYTES).or(self.segment)
    }

    /// How many bytes a column may request before it needs them.
    pub fn prefetch_bytes(&self) -> u64 {
        self.whole.or(self.segment).unwrap_or(0)
    }

    /// The most decoded bytes in a batch of more than one row.
    pub fn max_batch_bytes(&self) -> usize {
        self.batch_bytes + self.batch_bytes / 4
    }

    /// Chooses a batch's row count, up to `most`, given that `rows` rows decode to `bytes` bytes.
    pub fn batch_rows(&self, most: usize, rows: usize, bytes: usize) -> usize {
        let fitting = |room: usize| rows as u128 * room as u128 / bytes.max(1) as u128;
        (USUAL_BATCH_ROWS as u128)
            .clamp(fitting(self.narrow_batch_bytes), fitting(self.batch_bytes))
            .clamp(1, most as u128) as usize
    }

    fn full_speed(
        file: &OpenFile,
        sizes: &SizeEstimate,
        group: RowGroup,
        wanted_rows: usize,
    ) -> Self {
        let budget = &file.context.budget;
        let (segment, whole) = match file.input.is_local() {
            true => (LOCAL_SEGMENT, None),
            // A column holds up to three reads, so the reads of all columns get three quarters of
            // the task's share. A row group that fits into that is not cut up at all.
            false => {
                let share = (budget.spare_share() + file.meter.reserved()).min(budget.share());
                let each = share / 4 / file.leaves().count().max(1);
                let fits = |&bytes: &u64| !file.may_end_early && bytes <= share as u64 / 4 * 3;
                (
                    (each as u64).clamp(LOCAL_SEGMENT, MAX_REQUEST_BYTES),
                    Some(file.stored_bytes(group)).filter(fits),
                )
            }
        };
        let batch_bytes =
            (budget.share().max(sizes.pages) / 8).clamp(LEAST_BATCH_BYTES, MAX_BATCH_BYTES);
        let mut limits = Self {
            segment: Some(segment),
            whole,
            max_rows: COUNT_ONLY_BATCH_ROWS,
            batch_bytes,
            narrow_batch_bytes: batch_bytes.min(CACHED_BATCH_BYTES),
            resident_bytes: None,
            reserved: 0,
            scratch: sizes.scratch,
        };
        if !file.columns.is_empty() {
            limits.max_rows = limits.rows_that_fit(sizes, group, wanted_rows);
        }
        limits
    }

    /// The most rows for a batch. The estimate assumes that every row is decoded, since a filter
    /// that has passed few rows so far may pass all of the next batch.
    fn rows_that_fit(&self, sizes: &SizeEstimate, group: RowGroup, wanted_rows: usize) -> usize {
        let most = (self.batch_bytes / sizes.constants_per_row.max(1)).clamp(1, wanted_rows);
        self.batch_rows(most, group.rows, sizes.decoded)
    }

    /// The memory needed within these limits if every column keeps its page between batches.
    fn memory(&self, sizes: &SizeEstimate) -> usize {
        self.fetched(sizes) + sizes.pages + self.scratch + sizes.batch(self.max_rows)
    }

    fn fetched(&self, sizes: &SizeEstimate) -> usize {
        let segment = self.whole.or(self.segment);
        segment.map_or(0, |segment| sizes.fetched(segment))
    }

    /// Halves the reads or the batches while the memory exceeds `share`, provided that they make up
    /// over a quarter of it. While the memory exceeds `usable`, any saving is worth making.
    fn shrink(&mut self, sizes: &SizeEstimate, share: usize, usable: usize) {
        while self.memory(sizes) > share.min(usable) {
            let total = self.memory(sizes);
            let is_worth = |part: usize| total > usable || part > total / 4;
            match self.segment {
                _ if self.whole.is_some() => self.whole = None,
                Some(segment) if segment > LEAST_SEGMENT && is_worth(self.fetched(sizes)) => {
                    self.segment = Some(segment / 2);
                }
                _ if self.max_rows > LEAST_BATCH_ROWS && is_worth(sizes.batch(self.max_rows)) => {
                    self.max_rows /= 2;
                }
                _ => break,
            }
        }
    }

    /// Switches to recycling pages. Most of the reservation goes to the batch, because the larger a
    /// batch is, the less often each page is decompressed.
    fn recycle(&mut self, file: &OpenFile, sizes: &SizeEstimate) {
        self.whole = None;
        let room = self.reserved.saturating_sub(self.scratch);
        let resident = room / 4;
        self.resident_bytes = Some(resident);
        self.batch_bytes = sizes.decoded_in(room - resident) / 5 * 4;
        self.narrow_batch_bytes = self.batch_bytes;
        if file.input.is_local() || self.fetched(sizes) > resident {
            self.segment = None;
        }
    }
}
