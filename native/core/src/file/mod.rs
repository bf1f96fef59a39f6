//! Reads a range of one Parquet file into batches, under a filter and its deletes.

mod assemble;
mod footer;
mod page_index;
mod plan;
mod prune;
mod reads;
mod row_group;
mod selection;
mod sizing;
mod spark_rules;
mod statistics;
mod stored_schema;
mod window;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use footer::RowGroup;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use plan::{ColumnPlan, Fill, LeafPlan};
pub use plan::{Generated, Projection};
use prune::Judge;
use row_group::OpenRowGroup;
use selection::Conjunct;
pub use selection::{Deleted, KeyProbe};
pub use spark_rules::SparkRules;
use window::Window;

use crate::column::{Batch, Column};
use crate::error::in_file;
use crate::filter::Filter;
use crate::io::{FileRef, InputFile};
use crate::memory::{Holder, Reservation};
use crate::{Context, Result};

/// Which rows of a file to read, and how many at a time.
pub struct ReadOptions {
    /// Row groups are read if their midpoint is among these bytes.
    pub split: Range<u64>,
    pub filter: Filter,
    pub batch_rows: usize,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            split: 0..u64::MAX,
            filter: Filter::default(),
            batch_rows: sizing::USUAL_BATCH_ROWS,
        }
    }
}

/// What stays the same while a file is read.
struct OpenFile {
    context: Context,
    input: Arc<InputFile>,
    footer: ParquetMetaData,
    /// What the footer and the file's tail take.
    memory: usize,
    columns: Vec<ColumnPlan>,
    /// Whether deleted rows are marked in a column, and not dropped.
    keeps_deleted: bool,
    segment_size: u64,
}

impl OpenFile {
    fn open(context: &Context, file: &FileRef, projection: Projection) -> Result<Self> {
        let mut input = InputFile::open(context, file)?;
        let footer = footer::read(&mut input)?;
        let columns = projection.plan(footer.file_metadata().schema_descr())?;
        let leaves = columns.iter().map(|column| column.leaves.len()).sum();
        Ok(Self {
            context: context.clone(),
            segment_size: match input.is_local() {
                true => sizing::LOCAL_SEGMENT,
                false => sizing::remote_segment(context.budget.fair_share(), leaves),
            },
            memory: input.memory() + footer.memory_size(),
            input: Arc::new(input),
            footer,
            keeps_deleted: columns.iter().any(|column| column.fill == Fill::Deleted),
            columns,
        })
    }

    fn leaves(&self) -> impl Iterator<Item = &LeafPlan> {
        self.columns.iter().flat_map(|column| &column.leaves)
    }

    fn chunk(&self, group: RowGroup, leaf: &LeafPlan) -> &ColumnChunkMetaData {
        self.footer.row_group(group.index).column(leaf.column)
    }
}

/// A stream of batches from one file. Every error names the file.
pub struct FileReader {
    path: Arc<str>,
    file: OpenFile,
    filter: Filter,
    conjuncts: Vec<Conjunct>,
    deleted: Deleted,
    waiting: VecDeque<RowGroup>,
    current: Option<OpenRowGroup>,
    wanted_batch_rows: usize,
    max_batch_rows: usize,
    batch_rows: usize,
    reservation: Reservation,
}

impl FileReader {
    /// Reads the footer. Whatever makes the file unsupported is found here, before any batch.
    pub fn open(
        context: &Context,
        file: &FileRef,
        projection: Projection,
        options: ReadOptions,
    ) -> Result<Self> {
        let path = &file.path;
        in_file(path, || {
            let file = OpenFile::open(context, file, projection)?;
            let mut waiting = VecDeque::new();
            for group in footer::row_groups(&file.footer, file.input.size(), &options.split)? {
                if let Some(rules) = projection.spark_rules {
                    rules.check_calendar(&file, group)?;
                }
                if options
                    .filter
                    .may_match(&mut |c| Ok(Judge::new(&file, group, c).by_statistics()))?
                {
                    file.leaves()
                        .try_for_each(|leaf| footer::check_readable(file.chunk(group, leaf)))?;
                    waiting.push_back(group);
                } else {
                    context.metrics.row_groups_skipped.add(1);
                }
            }
            let mut reservation = context.budget.reservation(Holder::Task);
            reservation.resize(file.memory);
            Ok(Self {
                path: path.as_str().into(),
                file,
                conjuncts: options
                    .filter
                    .clone()
                    .into_conjuncts()
                    .into_iter()
                    .map(Conjunct::new)
                    .collect(),
                filter: options.filter,
                deleted: Deleted::default(),
                waiting,
                current: None,
                wanted_batch_rows: options.batch_rows.max(1),
                max_batch_rows: 0,
                batch_rows: 0,
                reservation,
            })
        })
    }

    /// Whether statistics leave any row group to read.
    pub fn may_have_rows(&self) -> bool {
        self.current.is_some() || !self.waiting.is_empty()
    }

    /// Whether a read costs little to begin.
    pub fn is_local(&self) -> bool {
        self.file.input.is_local()
    }

    /// The memory that opening it took.
    pub fn footer_memory(&self) -> usize {
        self.file.memory
    }

    /// The memory that the read should take.
    pub fn working_memory(&self) -> usize {
        let of_group = |&group| sizing::working_memory(&self.file, group, self.wanted_batch_rows);
        let largest = self.waiting.iter().map(of_group).max().unwrap_or(0);
        largest.saturating_add(self.file.memory)
    }

    /// Reserves that memory, with reads and batches made smaller if it is past the task's share. If
    /// even that fails, tells how much it would take.
    pub fn try_reserve(&mut self) -> Result<(), usize> {
        let share = self.file.context.budget.fair_share();
        let mut needed = self.working_memory();
        while needed > share {
            let (segment, rows) = (self.file.segment_size, self.wanted_batch_rows);
            if segment > sizing::LEAST_SEGMENT {
                self.file.segment_size /= 2;
            } else if rows > sizing::LEAST_BATCH_ROWS {
                self.wanted_batch_rows /= 2;
            } else {
                break;
            }
            needed = self.working_memory();
        }
        self.reservation
            .try_resize(needed)
            .then_some(())
            .ok_or(needed)
    }

    /// Applies deletes. To be called before the first batch.
    pub fn set_deleted(&mut self, deleted: Deleted) {
        self.deleted = deleted;
    }

    /// The next batch, which has at least one row.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        in_file(&Arc::clone(&self.path), || {
            loop {
                if let Some(batch) = self.next_in_row_group()? {
                    return Ok(Some(batch));
                }
                if !self.open_row_group()? {
                    return Ok(None);
                }
            }
        })
    }

    /// Requests the first bytes that a batch will need. To be called after the deletes are applied.
    pub fn start(&mut self) -> Result<()> {
        in_file(&Arc::clone(&self.path), || self.open_row_group().map(drop))
    }

    /// Moves on to the next row group with a row to read, and tells whether there is one.
    fn open_row_group(&mut self) -> Result<bool> {
        self.current = None;
        while let Some(group) = self.waiting.pop_front() {
            self.file.context.storage.check_wanted()?;
            let none = Deleted::default();
            let dropped = if self.file.keeps_deleted {
                &none
            } else {
                &self.deleted
            };
            self.current = OpenRowGroup::open(&self.file, group, &self.filter, dropped)?;
            if self.current.is_some() {
                self.max_batch_rows =
                    sizing::max_batch_rows(&self.file, group, self.wanted_batch_rows);
                self.batch_rows = self.max_batch_rows;
                return Ok(true);
            }
            self.file.context.metrics.row_groups_skipped.add(1);
        }
        Ok(false)
    }

    fn next_in_row_group(&mut self) -> Result<Option<Batch>> {
        while let Some(group) = self
            .current
            .as_mut()
            .filter(|open| open.next_row < open.group.rows)
        {
            let rows = group.next_row..group.group.rows.min(group.next_row + self.batch_rows);
            group.next_row = rows.end;
            let batch = Window::read(
                &self.file,
                group,
                rows.clone(),
                &mut self.conjuncts,
                &self.deleted,
            )?;
            let Some(batch) = batch else { continue };

            let bytes = batch.columns.iter().map(Column::memory).sum();
            if bytes > 0 {
                let fitting = sizing::batch_rows(self.max_batch_rows, rows.len(), bytes);
                self.batch_rows = fitting.min(self.batch_rows * 2);
            }
            self.reservation.resize(
                self.reservation
                    .bytes()
                    .max(self.file.memory + group.memory() + bytes),
            );
            self.file
                .context
                .metrics
                .peak_memory
                .raise_to(self.reservation.bytes());
            return Ok(Some(batch));
        }
        Ok(None)
    }
}
