//! Reads a range of one Parquet file into batches, under a filter and its deletes.

mod assemble;
mod bloom;
mod deleted;
mod footer;
mod name_matching;
mod next_group;
mod page_index;
mod plan;
mod prune;
mod read_limits;
mod reads;
mod row_filter;
mod row_group;
mod sizing;
mod spark_values;
mod statistics;
mod stored_schema;
mod variant;
mod window;
mod writers;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

pub use deleted::{Deleted, KeyProbe};
use footer::RowGroup;
use next_group::NextGroup;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use plan::{ColumnPlan, Fill, LeafPlan};
pub use plan::{Projection, constant_column};
use prune::Pruner;
pub use read_limits::COUNT_ONLY_BATCH_ROWS;
use read_limits::{ReadLimits, Shortfall};
pub use row_filter::RowFilter;
use row_group::OpenRowGroup;
use window::Window;

use crate::column::ColumnSet;
use crate::error::{in_file, unsupported_if_open_fails};
use crate::io::InputFile;
use crate::memory::{Holder, Meter, Reservation};
use crate::metrics::Metrics;
use crate::spec::FileRef;
use crate::{Context, Error, Fault, Result};

/// Which rows of a file to read, and how many at a time.
pub struct ReadOptions {
    /// Row groups are read if their midpoint is among these bytes.
    pub split: Range<u64>,
    pub filter: RowFilter,
    pub batch_rows: usize,
    /// The most rows to read for the first batch. Each later batch may be twice as large.
    pub first_batch_rows: usize,
    /// The top-level columns that are copied into the keys of equality deletes.
    pub equality_columns: Vec<usize>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            split: 0..u64::MAX,
            filter: RowFilter::default(),
            first_batch_rows: usize::MAX,
            batch_rows: read_limits::USUAL_BATCH_ROWS,
            equality_columns: Vec::new(),
        }
    }
}

/// The state that does not change while a file is read: its input, footer and column plans.
struct OpenFile {
    context: Context,
    input: Arc<InputFile>,
    footer: ParquetMetaData,
    /// The memory reserved for the footer and the file's cached tail.
    reservation: Reservation,
    /// Counts the memory of the open row group and its current batch.
    meter: Arc<Meter>,
    columns: Vec<ColumnPlan>,
    equality_columns: Vec<usize>,
    /// Whether deleted rows are marked in a column, and not dropped.
    keeps_deleted: bool,
    /// Whether a `LIMIT` may end the read after a few rows, so that little should be fetched ahead.
    may_end_early: bool,
}

impl OpenFile {
    /// Opens the file and plans its columns. Also returns the row groups of the split that
    /// statistics do not rule out.
    fn open(
        context: &Context,
        file: &FileRef,
        projection: Projection,
        options: &ReadOptions,
    ) -> Result<(Self, VecDeque<RowGroup>)> {
        let mut input = InputFile::open(context, file)?;
        let mut reservation = context.budget.reservation(Holder::Task);
        let (footer, groups) = footer::read(&mut input, &options.split, &mut reservation)?;
        let columns = projection.plan(footer.file_metadata().schema_descr())?;
        let file = Self {
            context: context.clone(),
            input: Arc::new(input),
            footer,
            reservation,
            meter: Meter::new(&context.budget),
            equality_columns: options.equality_columns.clone(),
            keeps_deleted: columns.iter().any(|column| column.fill == Fill::Deleted),
            may_end_early: options.first_batch_rows != usize::MAX,
            columns,
        };
        let mut wanted = VecDeque::new();
        for group in groups {
            if let Some(rules) = projection.spark_rules {
                rules.check_values(&file, group)?;
            }
            let by_statistics = &mut |c: &_| Ok(Pruner::new(&file, group, c).by_statistics());
            if !options.filter.pruning.may_match(by_statistics)? {
                context.metrics.row_groups_skipped.add(1);
                continue;
            }
            for chunk in file.leaves().map(|leaf| file.chunk(group, leaf)) {
                footer::check_readable(chunk)?;
                writers::check_pages_are_independent(file.footer.file_metadata(), chunk)?;
            }
            wanted.push_back(group);
        }
        Ok((file, wanted))
    }

    fn leaves(&self) -> impl Iterator<Item = &LeafPlan> {
        self.columns.iter().flat_map(|column| &column.leaves)
    }

    fn chunk(&self, group: RowGroup, leaf: &LeafPlan) -> &ColumnChunkMetaData {
        self.footer.row_group(group.index).column(leaf.column)
    }

    /// The size in the file of the wanted columns of `group`.
    fn stored_bytes(&self, group: RowGroup) -> u64 {
        let chunks = (self.leaves()).map(|leaf| footer::byte_range(self.chunk(group, leaf)));
        chunks.map(|chunk| chunk.end - chunk.start).sum()
    }
}

/// A stream of batches from one file. Every error names the file.
///
/// A batch's memory is charged to the budget only until the next batch is asked for. The charge
/// then goes to that next batch.
pub struct FileReader {
    path: Arc<str>,
    file: OpenFile,
    filter: RowFilter,
    is_last_batch_filtered: bool,
    deleted: Deleted,
    /// The row groups still to be opened. Reading resumes at `first_row` of the first of them,
    /// which is not zero if that row group was suspended.
    waiting: VecDeque<RowGroup>,
    first_row: usize,
    current: Option<OpenRowGroup>,
    /// The bytes of the first waiting row group, if they have been requested.
    next: Option<NextGroup>,
    shortfall: Shortfall,
    /// Set when the reservation grew past the budget for a huge value that is no longer needed. The
    /// next call reopens the row group with a smaller reservation.
    should_shrink_reservation: bool,
    wanted_batch_rows: usize,
    batch_rows: usize,
}

impl FileReader {
    /// Reads the footer. Whatever makes the file unsupported is found here, before any batch.
    pub fn open(
        context: &Context,
        file: &FileRef,
        projection: Projection,
        options: ReadOptions,
    ) -> Result<Self> {
        let open =
            || unsupported_if_open_fails(|| OpenFile::open(context, file, projection, &options));
        let (opened, waiting) = in_file(&file.path, open)?;
        Ok(Self {
            path: file.path.as_str().into(),
            file: opened,
            is_last_batch_filtered: false,
            filter: options.filter,
            deleted: Deleted::default(),
            waiting,
            first_row: 0,
            current: None,
            next: None,
            shortfall: Shortfall::default(),
            should_shrink_reservation: false,
            wanted_batch_rows: options.batch_rows.max(1),
            batch_rows: options.first_batch_rows.max(1),
        })
    }

    /// Whether statistics leave any row group to read.
    pub fn may_have_rows(&self) -> bool {
        self.current.is_some() || !self.waiting.is_empty()
    }

    /// Whether the file is on storage with low latency, such as a local disk.
    pub fn is_local(&self) -> bool {
        self.file.input.is_local()
    }

    /// The memory held by the footer and the file's cached tail.
    pub fn footer_memory(&self) -> usize {
        self.file.reservation.bytes()
    }

    /// An estimate of the memory needed to read the first row group, including the footer's.
    pub fn working_memory(&self) -> usize {
        let of_group =
            |&group| ReadLimits::memory_at_full_speed(&self.file, group, self.wanted_batch_rows);
        self.footer_memory() + self.waiting.front().map_or(0, of_group)
    }

    /// Sets the file's deleted rows. Call this before the first batch.
    pub fn set_deleted(&mut self, deleted: Deleted) {
        self.deleted = deleted;
    }

    /// Takes back what [`set_deleted`](Self::set_deleted) set.
    pub fn take_deleted(&mut self) -> Deleted {
        std::mem::take(&mut self.deleted)
    }

    /// Replaces the filter for the rows still to come. The new one must pass no more rows.
    pub fn set_filter(&mut self, filter: RowFilter) {
        self.filter = filter;
    }

    /// Whether all rows of the last batch are known to pass the filter's conditions.
    pub fn is_last_batch_filtered(&self) -> bool {
        self.is_last_batch_filtered
    }

    /// The next batch, which has at least one row.
    pub fn next_batch(&mut self) -> Result<Option<ColumnSet>> {
        in_file(&Arc::clone(&self.path), || {
            if std::mem::take(&mut self.should_shrink_reservation) {
                self.suspend();
                self.shortfall = Shortfall::default();
            }
            while self.current.is_some() || self.open_row_group()? {
                if let Some(batch) = self.read_window()? {
                    return Ok(Some(batch));
                }
            }
            self.file.meter.reserve(0..=0)?;
            Ok(None)
        })
    }

    /// Opens the first row group, which requests the bytes that the first batch needs. Call this
    /// after [`set_deleted`](Self::set_deleted).
    pub fn start(&mut self) -> Result<()> {
        in_file(&Arc::clone(&self.path), || self.open_row_group().map(drop))
    }

    /// Opens the next row group with a row to read, and tells whether there is one.
    fn open_row_group(&mut self) -> Result<bool> {
        while let Some(&group) = self.waiting.front() {
            self.file.context.storage.fail_if_killed()?;
            let none = Deleted::default();
            let dropped = match self.file.keeps_deleted {
                true => &none,
                false => &self.deleted,
            };
            let (file, first_row) = (&self.file, self.first_row);
            let limits = ReadLimits::reserve(file, group, self.wanted_batch_rows, self.shortfall)?;
            match OpenRowGroup::open(
                file,
                group,
                first_row,
                limits,
                &self.filter.pruning,
                dropped,
                self.next.take(),
            ) {
                Ok(opened) => self.current = opened,
                Err(error) => {
                    self.shortfall.raise(&limits, refused_bytes(error)?);
                    continue;
                }
            }
            self.waiting.pop_front();
            self.first_row = 0;
            if let Some(opened) = &self.current {
                self.batch_rows = self.batch_rows.min(limits.max_rows);
                // Nothing is known yet of the next row group's pages, so this one stands in for it.
                // No fetch is made if a dictionary or a bloom filter could rule the next one out.
                let conditions = self.filter.pruning.conditions();
                let is_needed = opened.reads_nearly_all
                    && !file.may_end_early
                    && conditions.iter().all(|test| test.candidates.is_none());
                if is_needed && !file.input.is_local() {
                    self.next = (self.waiting.front()).and_then(|&g| NextGroup::fetch(file, g));
                }
                return Ok(true);
            }
            self.file.context.metrics.row_groups_skipped.add(1);
        }
        Ok(false)
    }

    /// Reads the open row group's next rows. Returns `None` if none of them is wanted, if the row
    /// group has ended, or if the read must be retried with fewer rows or more memory.
    fn read_window(&mut self) -> Result<Option<ColumnSet>> {
        let Some(group) = (self.current.as_mut()).filter(|open| open.next_row < open.group.rows)
        else {
            (self.current, self.shortfall) = (None, Shortfall::default());
            self.batch_rows = usize::MAX;
            return Ok(None);
        };
        let rows = group.next_row..group.group.rows.min(group.next_row + self.batch_rows);
        let (file, counts) = (&self.file, Metrics::default());
        let conjuncts = &mut self.filter.conjuncts;
        let batch = match Window::read(file, group, rows.clone(), conjuncts, &self.deleted, &counts)
        {
            Ok(batch) => batch,
            Err(error) if matches!(error.fault, Fault::BatchTooLarge) => {
                self.batch_rows = rows.len().div_ceil(4);
                return Ok(None);
            }
            Err(error) => {
                self.shortfall.raise(&group.limits, refused_bytes(error)?);
                self.suspend();
                return Ok(None);
            }
        };
        group.next_row = rows.end;
        let limits = &group.limits;
        let fitting = limits.batch_rows(limits.max_rows, rows.len(), group.batch_budget.size());
        self.batch_rows = fitting.min(self.batch_rows * 2);

        let (
            Context {
                budget, metrics, ..
            },
            peak,
        ) = (&file.context, file.meter.take_peak());
        if self.deleted.wanted.is_none() {
            (self.deleted.tally.as_ref().unwrap_or(metrics)).add_deleted_of(&counts);
        }
        metrics
            .peak_memory
            .raise_to(file.reservation.bytes() + peak);
        budget.note_progress();
        if self.shortfall != Shortfall::default() {
            let usable = budget.usable();
            self.should_shrink_reservation = limits.reserved > usable && peak <= usable / 2;
        }
        self.is_last_batch_filtered = batch.as_ref().is_some_and(|batch| batch.is_filtered);
        Ok(batch.map(|batch| batch.data))
    }

    /// Closes the open row group, so that it is reopened at its next row with a new reservation.
    fn suspend(&mut self) {
        if let Some(open) = self.current.take() {
            self.next = None;
            self.waiting.push_front(open.group);
            self.first_row = open.suspend();
        }
    }
}

/// Returns the bytes that were needed if `error` is a refusal of memory, and otherwise the error.
fn refused_bytes(error: Error) -> Result<usize> {
    match error.fault {
        Fault::OutOfMemory { needed } => Ok(needed),
        _ => Err(error),
    }
}
