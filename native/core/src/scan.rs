//! One task's scan: the engine describes the columns once, and then each split in turn.

use std::sync::Arc;

use serde::Deserialize;

use crate::column::Batch;
use crate::deletes::{DataFile, DeleteCache, Deletes, Held, Loader};
use crate::error::{in_file, unsupported};
use crate::file::{FileReader, Generated, Projection, ReadOptions};
use crate::filter::{Bounds, Filter, Key, Predicate};
use crate::io::FileRef;
use crate::metrics::Metrics;
use crate::request::parse;
use crate::schema::{Field, FieldId, MappedField};
use crate::{Context, Result};

#[derive(Deserialize)]
struct ScanRequest {
    /// The same for all tasks of one scan, and for no others.
    id: String,
    fields: Vec<Field>,
    #[serde(default)]
    name_mapping: Option<Vec<MappedField>>,
    batch_rows: usize,
}

#[derive(Deserialize)]
struct SplitRequest {
    file: FileRef,
    start: u64,
    length: u64,
    #[serde(default)]
    generated: Vec<(FieldId, Generated)>,
    #[serde(default)]
    filter: Predicate,
    #[serde(default)]
    deletes: Deletes,
}

/// Reads splits into batches.
pub struct Scan {
    context: Context,
    cache: Arc<DeleteCache>,
    request: ScanRequest,
    split: Option<(FileReader, Held)>,
}

impl Scan {
    /// Starts the scan that `request` describes.
    pub fn new(context: Context, cache: Arc<DeleteCache>, request: &[u8]) -> Result<Self> {
        Ok(Self {
            context,
            cache,
            request: parse(request)?,
            split: None,
        })
    }

    /// The columns of each batch.
    pub fn fields(&self) -> &[Field] {
        &self.request.fields
    }

    /// What the scan has done so far.
    pub fn metrics(&self) -> &Metrics {
        &self.context.metrics
    }

    /// Leaves the current split for the one that `request` describes. This is the only call that
    /// may find a file unsupported.
    pub fn open_split(&mut self, request: &[u8]) -> Result<()> {
        self.split = None;
        let split: SplitRequest = parse(request)?;
        self.split = in_file(&split.file.path, || self.open(&split))?;
        Ok(())
    }

    /// The split's next rows, in the columns asked for.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let Some((reader, _)) = &mut self.split else {
            return Ok(None);
        };
        let Some(mut batch) = reader.next_batch()? else {
            self.split = None;
            return Ok(None);
        };
        batch.columns.truncate(self.request.fields.len());
        Ok(Some(batch))
    }

    fn open(&self, split: &SplitRequest) -> Result<Option<(FileReader, Held)>> {
        let mut fields = self.request.fields.clone();
        let keys = split.deletes.add_keys(&mut fields)?;
        let name_mapping = self.request.name_mapping.as_deref();
        let projection = Projection {
            fields: &fields,
            generated: &split.generated,
            name_mapping,
        };
        let filter = Filter::bind(&split.filter, &fields)?;
        if !may_match_unopened(&filter, projection)? {
            self.context.metrics.files_skipped.add(1);
            return Ok(None);
        }

        let data = DataFile {
            file: &split.file,
            split: split.start..split.start.saturating_add(split.length),
            projection,
        };
        let options = ReadOptions {
            split: data.split.clone(),
            filter,
            batch_rows: self.request.batch_rows,
        };
        let mut reader = FileReader::open(&self.context, data.file, projection, options)?;
        if !reader.may_have_rows() {
            return Ok(None);
        }
        self.reserve(&mut reader)?;
        let loader = Loader::new(&self.context, &self.cache, &self.request.id);
        let (deleted, held) = loader.load(&split.deletes, &keys, &data)?;
        reader.set_deleted(deleted);
        Ok(Some((reader, held)))
    }

    fn reserve(&self, reader: &mut FileReader) -> Result<()> {
        let reserved = reader.try_reserve().or_else(|_| {
            self.cache.evict_idle();
            reader.try_reserve()
        });
        reserved.map_err(|needed| {
            let (free, limit) = (self.context.budget.free(), self.context.budget.limit());
            unsupported!("reading it takes {needed} bytes, and {free} of spark.serac.memory.max ({limit}) are free")
        })
    }
}

/// Judges the filter by the table's metadata alone: a row cannot have changed after its file was
/// committed.
fn may_match_unopened(filter: &Filter, projection: Projection) -> Result<bool> {
    filter.may_match(&mut |condition| {
        let max = match projection.generated(projection.fields[condition.path[0]].id) {
            Some(Generated::SequenceNumber { at_most, .. }) => {
                at_most.map(|n| Key::Number(n.into()))
            }
            _ => None,
        };
        Ok(condition.may_match(&Bounds {
            max,
            ..Bounds::UNKNOWN
        }))
    })
}
