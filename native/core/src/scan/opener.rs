//! Opens one split: reads its footer and loads its deletes.

use std::sync::{Arc, Mutex};

use super::counted::CountedRows;
use super::plan::{HeldPlan, Request, ScanPlan};
use super::top::Ranking;
use crate::deletes::{DataFile, HeldDeletes, Loader, add_keys};
use crate::error::in_file;
use crate::file::{Deleted, FileReader, Projection, ReadOptions, RowFilter};
use crate::filter::{Bounds, Filter, Key};
use crate::io::Ahead;
use crate::keys::KeyColumns;
use crate::schema::Field;
use crate::spec::{self, Delete, Generated, SplitSpec};
use crate::{Context, Result, ScanCache};

/// A split is opened ahead of time only if the task's share of memory is at least this many times
/// what the split needs.
const SHARES_PER_SPLIT_AHEAD: usize = 32;
/// Under a small `LIMIT`, the first batch still has this many rows, since some may be deleted.
const MIN_FIRST_BATCH_ROWS: usize = 256;

/// Where a split's rows come from.
pub enum Opened {
    NoRows,
    Counted(CountedRows),
    File(Box<OpenSplit>),
}

/// A split whose footer has been read.
pub struct OpenSplit {
    pub spec: SplitSpec,
    /// The scan's fields, followed by any other key columns that equality deletes need.
    pub fields: Vec<Field>,
    pub keys: Vec<KeyColumns>,
    pub reader: FileReader,
    /// Set once its deletes are loaded.
    deletes: Option<HeldDeletes>,
    /// Its deletion vector, which a background thread may load while the footer is read.
    vector: Ahead<(Deleted, HeldDeletes)>,
}

/// Opens splits, on any thread.
pub struct Opener {
    pub context: Context,
    cache: Arc<ScanCache>,
    pub plan: HeldPlan,
    /// Set if the plan wants only the top rows.
    pub ranking: Option<Arc<Mutex<Ranking>>>,
}

impl Opener {
    pub fn new(context: Context, cache: Arc<ScanCache>, request: Request) -> Result<Self> {
        let plan = ScanPlan::of(request, &context.budget, &cache)?;
        let ranking = plan.top.as_ref().map(|_| {
            let key = format!("{} top {:x}", plan.spec.id, plan.key);
            cache.entry(key, || Mutex::new(Ranking::new(&context.budget)))
        });
        Ok(Self {
            ranking: ranking.transpose()?,
            context,
            cache,
            plan,
        })
    }

    /// Reads the split's footer, unless the table's metadata makes that needless.
    pub fn open(self: &Arc<Self>, encoded_spec: &[u8]) -> Result<Opened> {
        let spec: SplitSpec = spec::decode(encoded_spec)?;
        in_file(&spec.file.path.clone(), || {
            self.context.budget.require_minimum()?;
            if self.plan.trusts_counts
                && let Some(rows) =
                    CountedRows::of(&self.plan.spec, &spec, self.loader(), &self.context.metrics)?
            {
                return Ok(Opened::Counted(rows));
            }
            let mut fields = self.plan.spec.fields.to_vec();
            let keys = add_keys(&spec.deletes, &mut fields)?;
            let data = self.data_file(&spec, &fields);
            let filter = self.filter();
            if !may_match_unopened(&filter.pruning, data.projection)?
                || self.loader().wants_no_row(&spec.deletes, &data)?
            {
                self.context.metrics.files_skipped.add(1);
                return Ok(Opened::NoRows);
            }
            let vector = self.start_on_vector(&spec, encoded_spec);
            let reader = self.reader(&data, &keys, filter)?;
            Ok(Opened::File(Box::new(OpenSplit {
                spec,
                fields,
                keys,
                reader,
                deletes: None,
                vector,
            })))
        })
    }

    /// Starts to load a remote split's deletes if they are a vector, which needs no footer.
    fn start_on_vector(
        self: &Arc<Self>,
        split: &SplitSpec,
        encoded_spec: &[u8],
    ) -> Ahead<(Deleted, HeldDeletes)> {
        let vector = Ahead::default();
        let looks_remote = split.file.path.contains("://") && !split.file.path.starts_with("file:");
        if looks_remote
            && matches!(
                split.deletes[..],
                [Delete::Vector(_) | Delete::DeltaVector(_)]
            )
        {
            let (opener, encoded_spec) = (Arc::clone(self), encoded_spec.to_vec());
            vector.start(move || {
                let split: SplitSpec = spec::decode(&encoded_spec)?;
                let data = opener.data_file(&split, &opener.plan.spec.fields);
                opener.loader().load(&split.deletes, &[], &data)
            });
        }
        vector
    }

    /// Opens a split in the background. For a small split, this also loads the deletes and starts
    /// fetching data, unless the split has equality deletes, which may be large, or only its top rows
    /// are wanted.
    pub fn open_ahead(self: &Arc<Self>, encoded_spec: &[u8]) -> Result<Opened> {
        let mut opened = self.open(encoded_spec)?;
        if let Opened::File(split) = &mut opened
            && split.reader.may_have_rows()
            && split.keys.is_empty()
            && self.plan.top.is_none()
            && self.has_room_ahead(split.reader.working_memory())
        {
            self.prepare(split)?;
            split.reader.start()?;
        }
        Ok(opened)
    }

    pub fn has_room_ahead(&self, bytes: usize) -> bool {
        bytes <= self.context.budget.spare_share() / SHARES_PER_SPLIT_AHEAD
    }

    pub fn prepare(&self, split: &mut OpenSplit) -> Result<()> {
        if split.deletes.is_some() {
            return Ok(());
        }
        in_file(&split.spec.file.path, || {
            let data = self.data_file(&split.spec, &split.fields);
            let (deleted, held) = match std::mem::take(&mut split.vector).take() {
                Some(loaded) => loaded,
                None => (self.loader()).load(&split.spec.deletes, &split.keys, &data)?,
            };
            split.reader.set_deleted(deleted);
            split.deletes = Some(held);
            Ok(())
        })
    }

    fn loader(&self) -> Loader<'_> {
        Loader::new(&self.context, &self.cache, &self.plan.spec.id)
    }

    /// The plan's filter, with what the top rows so far add to it.
    pub fn filter(&self) -> RowFilter {
        let top = self.plan.top.as_ref().zip(self.ranking.as_ref());
        let tighter = top.and_then(|(top, ranking)| top.tighten(&self.plan.filter, ranking));
        tighter.unwrap_or_else(|| self.plan.filter.clone())
    }

    pub fn reader(
        &self,
        data: &DataFile,
        keys: &[KeyColumns],
        filter: RowFilter,
    ) -> Result<FileReader> {
        let options = ReadOptions {
            equality_columns: keys.iter().flat_map(KeyColumns::top_level).collect(),
            split: data.split.clone(),
            filter,
            batch_rows: self.plan.spec.batch_rows,
            first_batch_rows: (self.plan.limit).map_or(usize::MAX, |n| n.max(MIN_FIRST_BATCH_ROWS)),
        };
        FileReader::open(&self.context, data.file, data.projection, options)
    }

    pub fn data_file<'a>(&'a self, split: &'a SplitSpec, fields: &'a [Field]) -> DataFile<'a> {
        DataFile {
            file: &split.file,
            split: split.start..split.start.saturating_add(split.length),
            projection: Projection {
                fields,
                generated: &split.generated,
                name_mapping: self.plan.spec.name_mapping.as_deref(),
                spark_rules: self.plan.spec.spark_rules,
                variants: Some(&self.plan.spec.variants),
            },
        }
    }
}

/// Whether the filter may match any row, judging by the table's metadata alone. A row cannot have
/// changed after its file was committed, so the file's sequence number is an upper bound for the
/// row's.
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
