//! One task's writer. It sends each row to its partition's file, and ends a file when it is full.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cores::Cores;
use super::data_files::DataFiles;
use super::input::{Input, check_schema};
use super::layout::Layout;
use super::partitioner::{Group, Grouping, Partitioner};
use crate::batch::Batch;
use crate::io::Sink;
use crate::memory::Budget;
use crate::schema::Schema;
use crate::spec::{FileResult, Partition, WriteSpec};
use crate::{Error, Result};

/// The table format's side of a write: it names the files, and lists them when they are finished.
pub trait Destination: Send {
    /// Creates a file in `partition`. `open_files` is the number of files that the task has open,
    /// including this one.
    fn create(&mut self, partition: &Partition, open_files: usize) -> Result<Box<dyn Sink>>;

    /// Receives the result of a finished file. The writer does not keep results, since their bounds
    /// may be large.
    fn add(&mut self, file: FileResult) -> Result<()>;

    /// Returns the table format's own error for a clustered write that meets rows of a partition
    /// that it has already closed.
    fn not_clustered(&mut self, partition: &Partition) -> Error;
}

/// Writes batches to the Parquet files of any number of partitions.
pub struct Writer {
    schema: Schema,
    fanout: bool,
    /// Whether a clustered write may come back to a partition that it has left.
    may_return: bool,
    partitioner: Partitioner,
    files: DataFiles,
    destination: Box<dyn Destination>,
    /// The id of each partition's open file, by the partition's number.
    open: BTreeMap<usize, i32>,
    /// The number of the partition that a clustered write has reached.
    current: usize,
    /// The batch schema and picked columns that last passed `check_schema`, so that the check is
    /// not repeated for every batch.
    checked: Option<(Schema, Vec<usize>)>,
}

impl Writer {
    /// Starts the write that `spec` describes. No file is created before its first row.
    pub fn new(
        budget: Arc<Budget>,
        cores: &Arc<Cores>,
        spec: WriteSpec,
        destination: Box<dyn Destination>,
    ) -> Result<Self> {
        Ok(Self {
            schema: Arc::clone(&spec.fields),
            fanout: spec.fanout,
            may_return: spec.spark.is_some(),
            partitioner: Partitioner::new(&spec.partitioning, &spec.fields)?,
            files: DataFiles::new(budget, cores, spec)?,
            destination,
            open: BTreeMap::new(),
            current: 0,
            checked: None,
        })
    }

    /// Fails as unsupported if [`new`](Self::new) would. This lets the planner fall back to the
    /// stock writer before any task runs.
    pub fn check(spec: WriteSpec) -> Result<()> {
        Partitioner::new(&spec.partitioning, &spec.fields)?;
        Layout::new(spec).map(drop)
    }

    /// The columns of each file.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The open files, through which the engine reserves memory for the rows that it gathers.
    pub fn files(&mut self) -> &mut DataFiles {
        &mut self.files
    }

    /// Writes all rows of `batch`. Column `i` of the files is column `picked[i]` of the batch.
    pub fn write(&mut self, batch: Arc<Batch>, picked: Vec<usize>) -> Result<()> {
        let is_checked = (self.checked.as_ref())
            .is_some_and(|(schema, same)| Arc::ptr_eq(schema, &batch.schema) && *same == picked);
        if !is_checked {
            check_schema(&batch.schema, &picked, &self.schema)?;
            self.checked = Some((Arc::clone(&batch.schema), picked.clone()));
        }
        let input = self.files.load(batch, picked)?;
        let outcome = self.write_input(&input);
        self.files.unload();
        outcome
    }

    /// Ends all open files, in the order in which their partitions first came.
    pub fn finish(&mut self) -> Result<()> {
        while let Some((&partition, _)) = self.open.first_key_value() {
            self.finish_file(partition)?;
        }
        Ok(())
    }

    fn write_input(&mut self, input: &Input) -> Result<()> {
        let grouping = match self.fanout {
            true => Grouping::ByPartition,
            false => Grouping::ByRun,
        };
        self.files
            .reserve_scratch(self.partitioner.memory_for(input))?;
        for group in self.partitioner.group(input, grouping)? {
            if !self.fanout {
                self.move_on_to(group.partition)?;
            }
            self.write_group(&group)?;
        }
        Ok(())
    }

    /// Moves a clustered write on to `partition`. Partitions are numbered in order of first
    /// appearance, so a lower number than the current one means that the rows are not clustered.
    fn move_on_to(&mut self, partition: usize) -> Result<()> {
        if partition < self.current && !self.may_return {
            let partition = self.partitioner.partition(partition);
            return Err(self.destination.not_clustered(partition));
        }
        if partition != self.current {
            self.finish_file(self.current)?;
            self.current = partition;
        }
        Ok(())
    }

    fn write_group(&mut self, group: &Group) -> Result<()> {
        let mut rows = &group.rows[..];
        while !rows.is_empty() {
            let file = self.file_of(group.partition)?;
            rows = &rows[self.files.write(file, rows)?..];
            if !rows.is_empty() {
                self.finish_file(group.partition)?;
            }
        }
        Ok(())
    }

    /// The partition's open file, which is begun if there is none.
    fn file_of(&mut self, partition: usize) -> Result<i32> {
        if let Some(&file) = self.open.get(&partition) {
            return Ok(file);
        }
        let values = self.partitioner.partition(partition);
        let sink = self.destination.create(values, self.open.len() + 1)?;
        let file = self.files.open(sink)?;
        self.open.insert(partition, file);
        Ok(file)
    }

    fn finish_file(&mut self, partition: usize) -> Result<()> {
        let Some(file) = self.open.remove(&partition) else {
            return Ok(());
        };
        let values = self.partitioner.partition(partition).clone();
        self.destination.add(self.files.finish(file, values)?)
    }
}
