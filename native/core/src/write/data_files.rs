//! The data files that one task has open, within one share of memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::cores::{Claim, Cores};
use super::data_file::DataFile;
use super::layout::Layout;
use crate::Result;
use crate::column::Column;
use crate::deletes::DeleteCache;
use crate::encode::Spill;
use crate::error::{in_file, internal};
use crate::io::Sink;
use crate::memory::{Budget, Holder, Reservation};
use crate::request::parse;
use crate::schema::Field;

/// What a task must be able to reserve for each column's open page and dictionary.
const MIN_COLUMN_BYTES: usize = 16 << 10;

/// A file that buffers less for each column is left alone however short memory is: the headers and
/// index entries of smaller pages would outweigh them.
const MIN_RELEASE_COLUMN_BYTES: usize = 2 << 10;

/// Bloom filters are released only by ending the row group, which must not become a sliver.
const MIN_ROW_GROUP_BYTES: usize = 64 << 10;

/// Memory is looked at again after this much input.
const STEP_BYTES: usize = 8 << 20;

/// Writes batches to any number of Parquet files of one schema.
pub struct DataFiles {
    layout: Arc<Layout>,
    core: Arc<Claim>,
    files: HashMap<i32, OpenFile>,
    next_id: i32,
    spill: Spill,
    budget: Arc<Budget>,
    reservation: Reservation,
    /// What the open files take, and the least that stays reserved for them.
    memory: usize,
    minimum: usize,
    peak: usize,
}

struct OpenFile {
    path: String,
    file: DataFile,
    memory: usize,
    buffered: usize,
}

impl DataFiles {
    /// Starts the write that `request` describes.
    pub fn new(budget: Arc<Budget>, cores: &Arc<Cores>, request: &[u8]) -> Result<Self> {
        let layout = Layout::new(parse(request)?)?;
        Ok(Self {
            spill: Spill::new(layout.request.spill_folder.clone()),
            layout: Arc::new(layout),
            core: Arc::new(cores.claim()),
            files: HashMap::new(),
            next_id: 0,
            reservation: budget.reservation(Holder::Task),
            memory: 0,
            minimum: 0,
            peak: 0,
            budget,
        })
    }

    /// Reserves the least memory that writing takes. Without that the write is unsupported.
    pub fn reserve_minimum(&mut self, cache: &DeleteCache) -> Result<()> {
        let needed = self.layout.options.len() * MIN_COLUMN_BYTES;
        if !cache.make_room(&mut self.reservation, needed) {
            return Err(self.budget.refusal("writing", needed));
        }
        self.minimum = needed;
        Ok(())
    }

    /// The columns that each batch must have.
    pub fn fields(&self) -> &[Field] {
        &self.layout.request.fields
    }

    /// Begins a file, and returns what to call it by. Nothing reaches `sink` until a row group ends.
    pub fn open(&mut self, sink: Box<dyn Sink>) -> Result<i32> {
        let path = sink.path().to_owned();
        let file = DataFile::new(Arc::clone(&self.layout), Arc::clone(&self.core), sink)?;
        self.next_id += 1;
        self.files.insert(
            self.next_id,
            OpenFile {
                path,
                file,
                memory: 0,
                buffered: 0,
            },
        );
        Ok(self.next_id)
    }

    /// Appends `rows` of `columns`, which must rise, until the file reaches its target size.
    /// Returns how many went in.
    pub fn write(&mut self, id: i32, columns: &[&Column], rows: &[u32]) -> Result<usize> {
        let len = columns.first().map_or(0, |column| column.len());
        let is_sound = columns.len() == self.fields().len()
            && columns.iter().all(|column| column.len() == len)
            && rows.is_sorted_by(|a, b| a < b)
            && rows.last().is_none_or(|&last| (last as usize) < len);
        if !is_sound {
            return Err(internal!(
                "the rows or columns to write do not fit their batch"
            ));
        }
        let bytes: usize = columns.iter().map(|column| column.expanded_size()).sum();
        let bytes_per_row = bytes / len.max(1) + 1;
        let mut written = 0;
        for step in rows.chunks(STEP_BYTES.div_ceil(bytes_per_row)) {
            let taken = self.change(id, |file, _| file.write(columns, step, bytes_per_row))?;
            written += taken;
            self.keep_within_share()?;
            if taken < step.len() {
                break;
            }
        }
        Ok(written)
    }

    fn keep_within_share(&mut self) -> Result<()> {
        let options = &self.layout.options;
        let floor = match options.iter().any(|o| o.bloom_filter_bytes.is_some()) {
            true => MIN_ROW_GROUP_BYTES.max(options.len() * MIN_COLUMN_BYTES),
            false => options.len() * MIN_RELEASE_COLUMN_BYTES,
        };
        // A quarter of the task's share is left to the scan that feeds it.
        while self.memory > self.minimum.max(self.budget.share() / 4 * 3) {
            let largest = self.files.iter().max_by_key(|(_, open)| open.buffered);
            let Some((&id, _)) = largest.filter(|(_, open)| open.buffered >= floor) else {
                break;
            };
            let before = self.memory;
            self.change(id, DataFile::release_memory)?;
            if self.memory >= before {
                break;
            }
        }
        Ok(())
    }

    /// Ends a file, and describes it in JSON.
    pub fn finish(&mut self, id: i32) -> Result<Vec<u8>> {
        let open = self
            .files
            .remove(&id)
            .ok_or_else(|| internal!("file {id} is not open"))?;
        let report = in_file(&open.path, || open.file.finish());
        self.set_memory(self.memory - open.memory);
        serde_json::to_vec(&report?).map_err(|e| internal!("{e}"))
    }

    fn set_memory(&mut self, bytes: usize) {
        self.memory = bytes;
        self.reservation.resize(bytes.max(self.minimum));
        self.peak = self.peak.max(bytes);
    }

    /// The most memory that the open files have taken.
    pub fn peak_memory(&self) -> usize {
        self.peak
    }

    /// Works on a file, and records its memory. A file that fails is dropped, since it may be left
    /// with columns of different lengths.
    fn change<T>(
        &mut self,
        id: i32,
        work: impl FnOnce(&mut DataFile, &mut Spill) -> Result<T>,
    ) -> Result<T> {
        let open = self
            .files
            .get_mut(&id)
            .ok_or_else(|| internal!("file {id} is not open"))?;
        let result = in_file(&open.path, || work(&mut open.file, &mut self.spill));
        let others = self.memory - open.memory;
        open.memory = if result.is_ok() {
            open.file.memory()
        } else {
            0
        };
        open.buffered = open.file.buffered();
        let total = others + open.memory;
        self.set_memory(total);
        if result.is_err() {
            self.files.remove(&id);
        }
        result
    }
}
