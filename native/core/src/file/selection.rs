//! Every reason to drop a row of a file.

use std::ops::Range;
use std::sync::Arc;

use serac_kernels::Mask;

use crate::Result;
use crate::column::Column;
use crate::filter::Filter;
use crate::metrics::{DeleteKind, Metrics};
use crate::positions::Positions;

/// A filter that drops less than one row in this many is not worth applying.
const MIN_DROP_RATE: usize = 16;
/// The most batches that such a filter sits out before it is tried again.
const MAX_REST: usize = 32;

/// Finds deleted rows by the values of their key columns.
pub trait KeyProbe: Send {
    /// The top-level columns that hold the keys.
    fn columns(&self) -> Vec<usize>;

    /// The rows that are deleted.
    fn matches(&self, columns: &[Column]) -> Result<Mask>;
}

/// A file's deleted rows.
#[derive(Default)]
pub struct Deleted {
    pub positions: Vec<(DeleteKind, Arc<Positions>)>,
    /// If there is this set, every row outside it counts as deleted.
    pub all_but: Option<Arc<Positions>>,
    pub probes: Vec<Box<dyn KeyProbe>>,
}

impl Deleted {
    /// One bit for each of `positions`, set unless the row is deleted by position.
    pub(super) fn live(&self, positions: Range<u64>, counts: Option<&Metrics>) -> Mask {
        let mut deleted = Mask::filled((positions.end - positions.start) as usize, false);
        let mask = |set: &Positions| set.mask(positions.clone());
        let outside = self
            .all_but
            .iter()
            .map(|kept| (DeleteKind::Vector, !mask(kept)));
        let mut counted = 0;
        for (kind, more) in
            outside.chain(self.positions.iter().map(|(kind, set)| (*kind, mask(set))))
        {
            deleted |= &more;
            if let Some(counts) = counts {
                let before = std::mem::replace(&mut counted, deleted.count());
                counts.add_deleted(kind, counted - before);
            }
        }
        !deleted
    }

    /// Counts the deleted rows of a range that is not read.
    pub(super) fn count(&self, positions: Range<u64>, counts: &Metrics) {
        blocks(positions).for_each(|block| drop(self.live(block, Some(counts))));
    }

    /// [`live`](Self::live) in blocks, so that its size does not follow the range's.
    pub(super) fn live_blocks(&self, positions: Range<u64>) -> impl Iterator<Item = Mask> {
        blocks(positions).map(|block| self.live(block, None))
    }
}

fn blocks(positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const BLOCK: u64 = 1 << 16;
    let starts = positions.clone().step_by(BLOCK as usize);
    starts.map(move |start| start..(start + BLOCK).min(positions.end))
}

/// A part of the filter that is tested as soon as its own columns are decoded.
pub struct Conjunct {
    filter: Filter,
    pub columns: Vec<usize>,
    resting: usize,
    last_rest: usize,
}

impl Conjunct {
    pub fn new(filter: Filter) -> Self {
        let columns = filter
            .conditions()
            .iter()
            .map(|condition| condition.path[0])
            .collect();
        Self {
            filter,
            columns,
            resting: 0,
            last_rest: 0,
        }
    }

    /// Whether to test this batch.
    pub fn takes_turn(&mut self) -> bool {
        let is_rested = self.resting == 0;
        self.resting = self.resting.saturating_sub(1);
        is_rested
    }

    /// The rows to keep, or `None` if too few fail to matter.
    pub fn evaluate(&mut self, columns: &[Column], rows: usize) -> Result<Option<Mask>> {
        let keep = self.filter.evaluate(columns, rows)?;
        let pays = (rows - keep.count()) * MIN_DROP_RATE >= rows;
        self.last_rest = if pays {
            0
        } else {
            (self.last_rest * 2 + 1).min(MAX_REST)
        };
        self.resting = self.last_rest;
        Ok(pays.then_some(keep))
    }
}
