//! Opens one row group: what to skip, and what to fetch for the rest.

use std::ops::Range;
use std::sync::Arc;

use super::OpenFile;
use super::footer::{self, RowGroup};
use super::page_index::PageIndex;
use super::plan::LeafPlan;
use super::prune::Judge;
use super::reads::{plan_reads, split_at};
use super::selection::Deleted;
use crate::Result;
use crate::decode::{ChunkDecoder, Pages};
use crate::filter::{Filter, Ranges};
use crate::io::Segments;

/// A row group being read.
pub struct OpenRowGroup {
    pub group: RowGroup,
    /// The rows that the page index does not rule out.
    pub candidates: Ranges<usize>,
    /// For each top-level column, one decoder for each of its leaves.
    pub decoders: Vec<Vec<ChunkDecoder>>,
    pub next_row: usize,
}

impl OpenRowGroup {
    /// `None` if no row is left by `filter` and by the positions in `dropped`.
    pub fn open(
        file: &OpenFile,
        group: RowGroup,
        filter: &Filter,
        dropped: &Deleted,
    ) -> Result<Option<Self>> {
        let live_blocks = |rows| dropped.live_blocks(group.positions(rows));
        if !live_blocks(0..group.rows).any(|live| live.any()) {
            dropped.count(group.positions(0..group.rows), &file.context.metrics);
            return Ok(None);
        }
        if !filter
            .may_match(&mut |condition| Judge::new(file, group, condition).by_bloom_filter())?
        {
            return Ok(None);
        }

        // Scattered deletes empty no page, and then the indexes are not worth a read.
        let has_dead_runs =
            || live_blocks(0..group.rows).any(|live| live.words()[..live.len() / 64].contains(&0));
        let conditions = filter.conditions();
        let filtered = conditions
            .iter()
            .filter_map(|c| Judge::new(file, group, c).column());
        let mut index = PageIndex::default();
        if !conditions.is_empty() || has_dead_runs() {
            let read: Vec<_> = file.leaves().map(|leaf| leaf.column).collect();
            let metadata = file.footer.row_group(group.index);
            index = PageIndex::read(&file.input, metadata, &read, &filtered.collect::<Vec<_>>())?;
        }
        let candidates =
            filter.candidate_rows(&mut |c| Ok(Judge::new(file, group, c).by_page_index(&index)))?;
        if candidates.is_constant(false) {
            return Ok(None);
        }

        let is_wanted = |rows: Range<usize>| {
            // The first rows nearly always settle it.
            let probe = rows.start..rows.end.min(rows.start + 64);
            candidates.overlaps(Some(&rows.start), Some(&(rows.end - 1)))
                && live_blocks(probe)
                    .chain(live_blocks(rows))
                    .any(|live| live.any())
        };
        let judged: Vec<_> = conditions
            .iter()
            .filter_map(|c| Judge::new(file, group, c).dictionary_column())
            .collect();
        let plans = file.leaves().map(|leaf| {
            let mut plan = plan_reads(file, group, leaf, &index, is_wanted);
            if judged.contains(&leaf.column) {
                // It may rule out the row group, so no page comes with it.
                split_at(&mut plan, file.chunk(group, leaf).data_page_offset() as u64);
            }
            plan
        });
        let segments = Segments::for_columns(&file.input, plans.collect());
        for (_, segments) in file
            .leaves()
            .zip(&segments)
            .filter(|(leaf, _)| judged.contains(&leaf.column))
        {
            segments.request_first();
        }
        let mut sources = segments.iter().cloned();
        let decoders = file.columns.iter().map(|column| {
            let leaves = column.leaves.iter().zip(&mut sources);
            leaves
                .map(|(leaf, source)| open_chunk(file, group, leaf, &index, source))
                .collect()
        });
        let mut decoders = decoders.collect::<Result<Vec<Vec<_>>>>()?;
        if !filter.may_match(&mut |c| Judge::new(file, group, c).by_dictionary(&mut decoders))? {
            return Ok(None);
        }
        segments
            .iter()
            .for_each(|segments| segments.read_ahead(file.segment_size));
        Ok(Some(Self {
            group,
            candidates,
            decoders,
            next_row: 0,
        }))
    }

    pub fn memory(&self) -> usize {
        self.decoders
            .iter()
            .flatten()
            .map(ChunkDecoder::memory)
            .sum()
    }
}

fn open_chunk(
    file: &OpenFile,
    group: RowGroup,
    leaf: &LeafPlan,
    index: &PageIndex,
    segments: Segments,
) -> Result<ChunkDecoder> {
    let chunk = footer::mended(file.chunk(group, leaf))?;
    let layout = index.layouts.get(&leaf.column).cloned();
    let metrics = Arc::clone(&file.context.metrics);
    let mut decoder = ChunkDecoder::new(Pages::new(
        segments,
        &chunk,
        group.rows,
        layout,
        leaf.conversion,
        metrics,
    )?);
    if leaf.keeps_levels {
        decoder.keep_levels();
    }
    if leaf.kind.is_none() {
        decoder.drop_values();
    }
    Ok(decoder)
}
