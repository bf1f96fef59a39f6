//! The rows of a file that position deletes and equality deletes drop.

use std::ops::Range;
use std::sync::Arc;

use serac_kernels::Mask;

use crate::Result;
use crate::column::Column;
use crate::metrics::{DeleteKind, Metrics};
use crate::positions::Positions;

/// Finds deleted rows by the values of their key columns.
pub trait KeyProbe: Send {
    /// The top-level columns that hold the keys.
    fn columns(&self) -> Vec<usize>;

    /// Returns a mask of the rows of `columns` that are deleted.
    fn matches(&self, columns: &[Column]) -> Result<Mask>;
}

/// A file's deleted rows.
#[derive(Default)]
pub struct Deleted {
    pub positions: Vec<(DeleteKind, Arc<Positions>)>,
    /// If present, every row outside this set counts as deleted.
    pub kept_positions: Option<Arc<Positions>>,
    pub probes: Vec<Box<dyn KeyProbe>>,
    /// If present, an earlier pass over the file found that only these rows are wanted. That pass
    /// also counted the deleted rows.
    pub wanted: Option<Positions>,
    /// If present, deleted rows are counted here and not in the task's metrics.
    pub tally: Option<Metrics>,
}

impl Deleted {
    /// One bit for each of `positions`, set unless the row is deleted by position.
    pub(super) fn live(&self, positions: Range<u64>, counts: Option<&Metrics>) -> Mask {
        let mut deleted = Mask::filled((positions.end - positions.start) as usize, false);
        let mask = |set: &Positions| set.mask(positions.clone());
        let outside = self
            .kept_positions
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
        let mut live = !deleted;
        self.wanted.iter().for_each(|wanted| live &= &mask(wanted));
        live
    }

    /// Whether the positions alone show that no row is live, however many the file has.
    pub fn leaves_no_row(&self) -> bool {
        (self.kept_positions.as_ref())
            .is_some_and(|kept| kept.spans().all(|span| !self.live(span, None).any()))
    }

    /// The rows of a file of `rows` rows that no position deletes. The others are added to `counts`.
    pub fn count_live(&self, rows: u64, counts: &Metrics) -> u64 {
        blocks(0..rows)
            .map(|block| self.live(block, Some(counts)).count() as u64)
            .sum()
    }

    /// Counts the deleted rows of a range that is not read.
    pub(super) fn count(&self, positions: Range<u64>, counts: &Metrics) {
        if self.wanted.is_none() {
            blocks(positions).for_each(|block| drop(self.live(block, Some(counts))));
        }
    }

    /// Returns [`live`](Self::live) in blocks, so that memory does not grow with the range.
    pub(super) fn live_blocks(&self, positions: Range<u64>) -> impl Iterator<Item = Mask> {
        blocks(positions).map(|block| self.live(block, None))
    }
}

fn blocks(positions: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    const BLOCK: u64 = 1 << 16;
    let starts = positions.clone().step_by(BLOCK as usize);
    starts.map(move |start| start..(start + BLOCK).min(positions.end))
}
