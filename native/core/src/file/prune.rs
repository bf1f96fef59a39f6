//! Rules out row groups and pages in which no row can pass the filter.

use std::ops::Range;

use super::footer::RowGroup;
use super::page_index::{PageIndex, page_rows};
use super::plan::{Fill, LeafPlan, Node};
use super::statistics::{Statistics, is_dictionary_only};
use super::{OpenFile, bloom};
use crate::Result;
use crate::column::Values;
use crate::decode::ChunkDecoder;
use crate::filter::{Bounds, Condition, Key, Ranges};

/// Tests one condition against a row group's statistics, bloom filter, dictionary or page index.
/// Each `by_` method that returns a boolean returns false only if no row can pass.
pub struct Pruner<'a> {
    file: &'a OpenFile,
    group: RowGroup,
    condition: &'a Condition,
    node: &'a Node,
    fill: Fill,
    leaf: Option<&'a LeafPlan>,
}

impl<'a> Pruner<'a> {
    pub fn new(file: &'a OpenFile, group: RowGroup, condition: &'a Condition) -> Self {
        let plan = &file.columns[condition.path[0]];
        let node = plan.node_at(&condition.path[1..]);
        let leaf = match node {
            Node::Primitive { leaf, .. } => Some(&plan.leaves[*leaf]),
            _ => None,
        };
        Self {
            file,
            group,
            condition,
            node,
            fill: plan.fill,
            leaf,
        }
    }

    /// The Parquet column that the condition tests, or `None` if its field is not a stored leaf.
    pub fn column(&self) -> Option<usize> {
        self.leaf.map(|leaf| leaf.column)
    }

    pub fn by_statistics(&self) -> bool {
        self.allows(&self.chunk_bounds(), 0..self.group.rows)
    }

    pub fn by_bloom_filter(&self) -> Result<bool> {
        let (Some(leaf), Some(candidates)) = (self.leaf, &self.condition.candidates) else {
            return Ok(true);
        };
        let chunk = self.file.chunk(self.group, leaf);
        if chunk.bloom_filter_offset().is_none() || self.nulls_may_pass() {
            return Ok(true);
        }
        let stored = candidates.iter().map(|v| leaf.conversion.stored_form(v));
        let Some(stored) = stored.collect::<Option<Vec<_>>>() else {
            return Ok(true);
        };
        let filter = bloom::read(self.file, chunk)?;
        Ok(filter.is_none_or(|(filter, _)| stored.iter().any(|value| filter.check(&value[..]))))
    }

    /// The Parquet column that the condition tests, if its dictionary can rule out the row group.
    pub fn dictionary_column(&self) -> Option<usize> {
        let leaf = self.leaf?;
        let is_complete = is_dictionary_only(self.file.chunk(self.group, leaf));
        // On remote storage the dictionary costs a round trip, and it seldom rules out a range that
        // the statistics allow.
        let is_worth = self.file.input.is_local() || self.condition.candidates.is_some();
        (is_complete && is_worth && self.condition.looks_at_values() && !self.nulls_may_pass())
            .then_some(leaf.column)
    }

    /// Whether a row may pass, judged by the column's dictionary. `decoders` holds the decoders of
    /// each top-level column, which keep the dictionary so that the scan need not read it again.
    pub fn by_dictionary(&self, decoders: &mut [Vec<ChunkDecoder>]) -> Result<bool> {
        let (Node::Primitive { leaf: index, .. }, Some(_)) = (self.node, self.dictionary_column())
        else {
            return Ok(true);
        };
        let entries = decoders[self.condition.path[0]][*index]
            .pages
            .dictionary()?;
        Ok(entries.is_none_or(|entries| self.condition.test(&entries).any()))
    }

    /// The rows of the pages that may pass.
    pub fn by_page_index(&self, index: &PageIndex) -> Ranges<usize> {
        let indexes = self.leaf.and_then(|leaf| {
            Some((
                leaf,
                index.page_locations.get(&leaf.column)?,
                index.statistics.get(&leaf.column)?,
            ))
        });
        let Some((leaf, layout, pages)) = indexes else {
            return Ranges::constant(self.by_statistics());
        };
        let statistics = self.statistics(leaf);
        let rows = page_rows(layout, self.group.rows).enumerate();
        Ranges::of(rows.filter_map(|(page, rows)| {
            self.allows(&statistics.of_page(pages, page, rows.len()), rows.clone())
                .then_some(rows)
        }))
    }

    fn statistics(&self, leaf: &LeafPlan) -> Statistics {
        Statistics::new(self.file.footer.file_metadata(), leaf, self.condition.kind)
    }

    fn chunk_bounds(&self) -> Bounds {
        match (self.node, self.leaf) {
            (_, Some(leaf)) => self
                .statistics(leaf)
                .of_chunk(self.file.chunk(self.group, leaf)),
            (Node::Null, _) => Bounds {
                values: false,
                ..Bounds::UNKNOWN
            },
            (Node::Constant(value), _) => match &value.values {
                Values::Flat(value) => {
                    let key = Key::of(value, self.condition.kind);
                    let is_in_struct = self.condition.path.len() > 1;
                    Bounds {
                        nulls: is_in_struct,
                        ..Bounds::between(key.clone(), key)
                    }
                }
                _ => Bounds::UNKNOWN,
            },
            _ => Bounds::UNKNOWN,
        }
    }

    fn nulls_may_pass(&self) -> bool {
        self.allows(
            &Bounds {
                values: false,
                ..self.chunk_bounds()
            },
            0..self.group.rows,
        )
    }

    /// Whether any of `rows` may pass, given the bounds of their `stored` values and the generated
    /// values that replace their nulls.
    fn allows(&self, stored: &Bounds, rows: Range<usize>) -> bool {
        let (min, max) = match self.fill {
            Fill::Nothing => return self.condition.may_match(stored),
            Fill::Deleted => return true,
            Fill::Value(value) => (value.into(), value.into()),
            Fill::PositionPlus(base) => {
                let positions = self.group.positions(rows);
                let at = |position: u64| i128::from(base) + i128::from(position);
                (at(positions.start), at(positions.end - 1))
            }
        };
        let filled = Bounds::between(Key::Number(min), Key::Number(max));
        (stored.nulls && self.condition.may_match(&filled))
            || self.condition.may_match(&Bounds {
                nulls: false,
                ..stored.clone()
            })
    }
}
