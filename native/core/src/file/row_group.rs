//! Opens one row group: decides which of its pages to skip, and plans the reads for the rest.

use std::ops::Range;
use std::sync::Arc;

use super::OpenFile;
use super::deleted::Deleted;
use super::footer::{self, RowGroup};
use super::next_group::NextGroup;
use super::page_index::PageIndex;
use super::plan::LeafPlan;
use super::prune::Pruner;
use super::read_limits::ReadLimits;
use super::reads::{plan_reads, split_at};
use crate::Result;
use crate::decode::{BatchBudget, Chunk, ChunkDecoder, Pages};
use crate::filter::{Filter, Ranges};
use crate::io::{ColumnReads, Segments};
use crate::memory::Charge;
use crate::metrics::Metrics;
use crate::schema::Primitive;

/// A row group being read.
pub struct OpenRowGroup {
    pub group: RowGroup,
    /// The rows that the page index does not rule out.
    pub candidates: Ranges<usize>,
    /// For each top-level column, one decoder for each of its leaves.
    pub decoders: Vec<Vec<ChunkDecoder>>,
    pub next_row: usize,
    pub limits: ReadLimits,
    pub batch_budget: BatchBudget,
    /// Whether at most a tenth of the wanted columns' bytes are skipped.
    pub reads_nearly_all: bool,
    metrics: Arc<Metrics>,
    /// The charge for the memory of the page index and the fetched segments.
    _charge: Charge,
    /// Keeps the bytes that were fetched before this row group was opened in the budget.
    _fetched_early: Option<NextGroup>,
}

impl OpenRowGroup {
    /// Opens the row group for reading from `first_row` on. Returns `None` if `filter` and the
    /// deleted positions in `dropped` leave no row to read.
    pub fn open(
        file: &OpenFile,
        group: RowGroup,
        first_row: usize,
        limits: ReadLimits,
        filter: &Filter,
        dropped: &Deleted,
        fetched_early: Option<NextGroup>,
    ) -> Result<Option<Self>> {
        let live_blocks = |rows| dropped.live_blocks(group.positions(rows));
        if !live_blocks(0..group.rows).any(|live| live.any()) {
            dropped.count(group.positions(0..group.rows), &file.context.metrics);
            return Ok(None);
        }
        if !filter
            .may_match(&mut |condition| Pruner::new(file, group, condition).by_bloom_filter())?
        {
            return Ok(None);
        }

        // Deletes justify reading the page indexes only if they may empty a whole page. A run of 64
        // deleted rows is taken as the sign of that, since scattered deletes empty no page.
        let has_deleted_runs =
            || live_blocks(0..group.rows).any(|live| live.words()[..live.len() / 64].contains(&0));
        let conditions = filter.conditions();
        let filtered = conditions
            .iter()
            .filter_map(|c| Pruner::new(file, group, c).column());
        let mut index = PageIndex::default();
        let mut charge = file.meter.no_charge();
        if !conditions.is_empty() || first_row > 0 || has_deleted_runs() {
            let read: Vec<_> = file.leaves().map(|leaf| leaf.column).collect();
            let metadata = file.footer.row_group(group.index);
            let filtered: Vec<_> = filtered.collect();
            index = PageIndex::read(&file.input, metadata, &read, &filtered, &mut charge)?;
        }
        let candidates = filter
            .candidate_rows(&mut |c| Ok(Pruner::new(file, group, c).by_page_index(&index)))?;
        if candidates.is_constant(false) {
            return Ok(None);
        }

        let is_wanted = |rows: Range<usize>| {
            // A live row is nearly always among the first 64, so those are checked first.
            let probe = rows.start..rows.end.min(rows.start + 64);
            rows.end > first_row
                && candidates.overlaps(Some(&rows.start), Some(&(rows.end - 1)))
                && live_blocks(probe)
                    .chain(live_blocks(rows))
                    .any(|live| live.any())
        };
        let dictionary_columns: Vec<_> = conditions
            .iter()
            .filter_map(|c| Pruner::new(file, group, c).dictionary_column())
            .collect();
        let plans = file.leaves().map(|leaf| {
            let Some(segment) = limits.segment_bytes() else {
                return ColumnReads::default();
            };
            let mut segments = plan_reads(file, group, leaf, &index, segment, is_wanted);
            let waits_for_dictionary = dictionary_columns.contains(&leaf.column);
            if waits_for_dictionary {
                split_at(
                    &mut segments,
                    file.chunk(group, leaf).data_page_offset() as u64,
                );
            }
            ColumnReads {
                segments,
                waits_for_dictionary,
            }
        });
        let plans = Vec::from_iter(plans);
        let planned: u64 = plans.iter().map(ColumnReads::bytes).sum();
        let prefetch_bytes = limits.prefetch_bytes();
        let sent = fetched_early
            .as_ref()
            .map_or(&[][..], |early| &early.requests);
        let segments = Segments::for_columns(&file.input, plans, prefetch_bytes, sent);
        let fetched: usize = segments
            .iter()
            .map(|column| column.max_memory(prefetch_bytes))
            .sum();
        charge.resize(charge.bytes() + fetched)?;
        for (_, segments) in file
            .leaves()
            .zip(&segments)
            .filter(|(leaf, _)| dictionary_columns.contains(&leaf.column))
        {
            segments.request_first();
        }
        let mut sources = segments.into_iter();
        let decoders = file.columns.iter().map(|column| {
            let leaves = column.leaves.iter().zip(&mut sources);
            leaves
                .map(|(leaf, source)| open_chunk(file, group, leaf, &index, source))
                .collect()
        });
        let mut decoders: Vec<Vec<_>> = decoders.collect();
        if !filter.may_match(&mut |c| Pruner::new(file, group, c).by_dictionary(&mut decoders))? {
            return Ok(None);
        }
        let all = decoders.iter_mut().flatten();
        all.for_each(|decoder| decoder.pages.read_ahead(prefetch_bytes));
        Ok(Some(Self {
            group,
            candidates,
            decoders,
            next_row: first_row,
            limits,
            batch_budget: BatchBudget::new(&file.meter),
            reads_nearly_all: planned >= file.stored_bytes(group) / 10 * 9,
            metrics: Arc::clone(&file.context.metrics),
            _charge: charge,
            _fetched_early: fetched_early,
        }))
    }

    /// Frees the row group's memory, and returns the row at which to reopen it.
    pub fn suspend(mut self) -> usize {
        // Without decoders, `drop` counts no skipped pages. The remaining pages are counted after
        // the row group is reopened.
        self.decoders.clear();
        self.next_row
    }
}

impl Drop for OpenRowGroup {
    fn drop(&mut self) {
        let decoders = self.decoders.iter().flatten();
        let skipped = decoders.map(|decoder| decoder.pages.skipped()).sum();
        self.metrics.pages_skipped.add(skipped);
    }
}

fn open_chunk(
    file: &OpenFile,
    group: RowGroup,
    leaf: &LeafPlan,
    index: &PageIndex,
    segments: Segments,
) -> ChunkDecoder {
    let stored = file.chunk(group, leaf);
    let chunk = Chunk {
        column: stored.column_descr_ptr(),
        codec: stored.compression_codec(),
        bytes: footer::byte_range(stored),
        uncompressed_size: stored.uncompressed_size(),
        entries: stored.num_values(),
        rows: group.rows,
        page_locations: index.page_locations.get(&leaf.column).cloned(),
    };
    let mut decoder = ChunkDecoder::new(Pages::new(
        chunk,
        segments,
        leaf.conversion,
        leaf.kind.map_or(0, value_bytes),
        &file.meter,
        &file.context.metrics,
    ));
    if leaf.keeps_levels {
        decoder.keep_levels();
    }
    if leaf.kind.is_none() {
        decoder.drop_values();
    }
    decoder
}

/// The fixed size of a decoded value, which excludes a stored string's own bytes.
fn value_bytes(kind: Primitive) -> usize {
    const OFFSET: usize = size_of::<i64>();
    const UUID_TEXT: usize = 36;
    match kind {
        Primitive::Boolean => 1,
        Primitive::Uuid => OFFSET + UUID_TEXT,
        _ => kind.width().unwrap_or(OFFSET),
    }
}
