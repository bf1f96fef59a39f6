//! A stable sort of one task's rows, which spills to disk what does not fit into its memory.

use std::mem::take;
use std::sync::Arc;

use super::keys::Keys;
use super::merge::{Block, Merge};
use super::runs::{Run, RunFile};
use super::{leading_within, step_bytes};
use crate::Result;
use crate::batch::Batch;
use crate::error::internal;
use crate::memory::{Budget, Holder, Reservation};
use crate::schema::Schema;
use crate::spec::KeyedSpec;

/// A run's pieces are small enough for this many runs to be merged at once.
const FAN_IN: usize = 64;
const MIN_PIECE_BYTES: usize = 16 << 10;

/// With many tasks and little memory, they wait for each other rather than spill runs smaller than
/// this.
const MIN_RUN_BYTES: usize = 4 << 20;

/// Rows that are on their way in or out are held this many times: as they were, as they will be,
/// and as bytes whose buffer may double.
const COPIES: usize = 4;

/// Takes batches, and then returns their rows in order.
pub struct Sorter {
    keys: Keys,
    output: Schema,
    blocks: Vec<Block>,
    /// The memory of `blocks`, and later of `merge`.
    held: usize,
    /// The size of the largest row so far.
    largest_row: usize,
    file: Option<RunFile>,
    runs: Vec<Run>,
    /// Set once the first rows have been asked for.
    merge: Option<Merge>,
    spilled: u64,
    peak: usize,
    budget: Arc<Budget>,
    reservation: Reservation,
}

impl Sorter {
    /// Fails as unsupported if a key is.
    pub fn new(budget: Arc<Budget>, spec: KeyedSpec) -> Result<Self> {
        let keys = Keys::new(spec)?;
        Ok(Self {
            output: keys.fields[..keys.kept].into(),
            keys,
            blocks: Vec::new(),
            held: 0,
            largest_row: 0,
            file: None,
            runs: Vec::new(),
            merge: None,
            spilled: 0,
            peak: 0,
            reservation: budget.reservation(Holder::Task),
            budget,
        })
    }

    /// Fails as unsupported if [`new`](Self::new) would, which lets the planner decline in time.
    pub fn check(spec: KeyedSpec) -> Result<()> {
        Keys::new(spec).map(drop)
    }

    /// Copies the rows of `batch`, whose column `picked[i]` is the spec's field `i`.
    pub fn add(&mut self, batch: &Batch, picked: &[usize]) -> Result<()> {
        if self.merge.is_some() {
            return Err(internal!("rows were added to a finished sort"));
        }
        let columns = self.keys.pick(batch, picked)?;
        let sizes = self.keys.row_sizes(&columns, columns.len());
        self.largest_row = sizes.iter().copied().fold(self.largest_row, usize::max);
        let key_bytes = self.keys.memory_for(&columns).div_ceil(batch.rows.max(1));
        let mut start = 0;
        while start < batch.rows {
            let rest = sizes[start..].iter().map(|size| size + key_bytes);
            let (count, size) = leading_within(rest, step_bytes(&self.budget));
            self.make_room(2 * size)?;
            let rows: Vec<_> = (start as u32..).take(count).collect();
            let block = Block::new(&self.keys, self.keys.take(&columns, columns.len(), &rows)?)?;
            self.held += block.memory();
            self.blocks.push(block);
            start += count;
        }
        self.budget.note_progress();
        Ok(())
    }

    /// The next rows in order, which the sorter's reservation covers until it is asked again.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let mut merge = match self.merge.take() {
            Some(merge) => merge,
            None => self.last_merge()?,
        };
        let rows = merge.next(&self.keys, self.keys.kept, self.piece_bytes());
        self.merge = Some(merge);
        let batch = rows?.map(|(rows, _)| Batch::new(Arc::clone(&self.output), rows));
        batch.transpose()
    }

    /// The bytes that were written to disk.
    pub fn spilled_bytes(&self) -> u64 {
        self.spilled
    }

    /// The most memory that was reserved at once.
    pub fn peak_memory(&self) -> usize {
        self.peak
    }

    /// The memory to sort in. The rest of the task's share is for the scan that feeds the sort, and
    /// for the writer that it feeds.
    fn allowance(&self) -> usize {
        (self.budget.share() / 2).max(self.floor())
    }

    fn floor(&self) -> usize {
        MIN_RUN_BYTES.min(self.budget.limit() / 4)
    }

    fn piece_bytes(&self) -> usize {
        (self.allowance() / FAN_IN).clamp(MIN_PIECE_BYTES, 4 << 20)
    }

    /// The memory with which what is held can be spilled or returned.
    fn resting_memory(&self) -> usize {
        self.held + COPIES * self.piece_bytes().max(self.largest_row)
    }

    /// Reserves `extra` for a new block. Spills first if that is too much, or is refused.
    fn make_room(&mut self, extra: usize) -> Result<()> {
        let needed = self.resting_memory() + extra;
        let fits = needed <= self.allowance() && self.reservation.try_resize(needed);
        if !fits && self.held >= self.floor() / 2 {
            self.spill()?;
        }
        self.reserve(extra)
    }

    fn reserve(&mut self, extra: usize) -> Result<()> {
        (self.reservation).resize_or_wait(self.resting_memory() + extra)?;
        self.peak = self.peak.max(self.reservation.bytes());
        Ok(())
    }

    fn spill(&mut self) -> Result<()> {
        let merge = Merge::of_blocks(&self.keys, take(&mut self.blocks))?;
        let run = self.write_run(merge)?;
        self.runs.push(run);
        self.held = 0;
        Ok(())
    }

    fn write_run(&mut self, mut merge: Merge) -> Result<Run> {
        let (width, limit) = (self.keys.fields.len(), self.piece_bytes());
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(RunFile::create(&self.budget)?),
        };
        let before = file.len();
        let run = file.write_run(|| merge.next(&self.keys, width, limit))?;
        self.spilled += file.len() - before;
        Ok(run)
    }

    /// Merges neighbouring runs until one merge can take all that are left, and returns that.
    fn last_merge(&mut self) -> Result<Merge> {
        if self.runs.is_empty() {
            return Merge::of_blocks(&self.keys, take(&mut self.blocks));
        }
        self.spill()?;
        loop {
            // Each pass gets a file of its own, so that the one before it can be freed.
            self.file = None;
            let mut rest = take(&mut self.runs);
            while !rest.is_empty() {
                let sizes = || rest.iter().map(|run| run.largest);
                let count = leading_within(sizes(), self.allowance()).0.max(2);
                self.held = sizes().take(count).sum();
                self.reserve(0)?;
                let group = rest.drain(..count.min(rest.len())).collect();
                let merge = Merge::of_runs(&self.keys, group)?;
                if rest.is_empty() && self.runs.is_empty() {
                    return Ok(merge);
                }
                let run = self.write_run(merge)?;
                self.runs.push(run);
                self.budget.fail_if_killed()?;
            }
        }
    }
}
