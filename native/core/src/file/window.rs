//! One batch in the making: a mask that narrows as columns are decoded.

use std::ops::Range;

use serac_kernels::Mask;

use super::OpenFile;
use super::assemble::{assemble, fill_nulls};
use super::plan::Fill;
use super::row_group::OpenRowGroup;
use super::selection::{Conjunct, Deleted};
use crate::Result;
use crate::column::{Batch, Column, Flat, Values, compressed};
use crate::metrics::DeleteKind;

/// Some consecutive rows of a row group.
pub struct Window<'a> {
    file: &'a OpenFile,
    group: &'a mut OpenRowGroup,
    rows: Range<usize>,
    /// The rows not known to be deleted.
    live: Mask,
    /// The rows still wanted. Each decoded column holds exactly these.
    selected: Mask,
    columns: Vec<Column>,
    is_decoded: Vec<bool>,
}

impl<'a> Window<'a> {
    /// Reads what is left of `rows` by the page index, the deletes and the filter.
    pub fn read(
        file: &'a OpenFile,
        group: &'a mut OpenRowGroup,
        rows: Range<usize>,
        conjuncts: &mut [Conjunct],
        deleted: &Deleted,
    ) -> Result<Option<Batch>> {
        let live = deleted.live(
            group.group.positions(rows.clone()),
            Some(&file.context.metrics),
        );
        let mut selected = if file.keeps_deleted {
            Mask::filled(rows.len(), true)
        } else {
            live.clone()
        };
        for gap in group.candidates.gaps(rows.clone()) {
            selected.fill(gap.start - rows.start..gap.end - rows.start, false);
        }
        if !selected.any() {
            return Ok(None);
        }
        let width = file.columns.len();
        let columns = vec![Column::from(Values::Null(0)); width];
        Self {
            file,
            group,
            rows,
            live,
            selected,
            columns,
            is_decoded: vec![false; width],
        }
        .finish(conjuncts, deleted)
    }

    fn finish(mut self, conjuncts: &mut [Conjunct], deleted: &Deleted) -> Result<Option<Batch>> {
        for conjunct in conjuncts {
            if conjunct.takes_turn() {
                self.decode(conjunct.columns.iter().copied())?;
                if let Some(keep) = conjunct.evaluate(&self.columns, self.selected.count())?
                    && !self.narrow(&keep)
                {
                    return Ok(None);
                }
            }
        }
        for probe in &deleted.probes {
            self.decode(probe.columns())?;
            let matches = probe.matches(&self.columns)?;
            let before = self.live.count();
            self.live &= &!matches.deposit(&self.selected);
            self.file
                .context
                .metrics
                .add_deleted(DeleteKind::Equality, before - self.live.count());
            if !self.file.keeps_deleted && matches.any() && !self.narrow(&!matches) {
                return Ok(None);
            }
        }
        self.decode(0..self.columns.len())?;
        for (column, plan) in self.columns.iter_mut().zip(&self.file.columns) {
            if plan.fill == Fill::Deleted {
                *column = Flat::Bits(!self.live.compress(&self.selected)).into();
            }
        }
        Ok(Some(Batch {
            rows: self.selected.count(),
            columns: self.columns,
        }))
    }

    /// Keeps some of the selected rows, and tells whether there are any.
    fn narrow(&mut self, keep: &Mask) -> bool {
        if !keep.any() {
            return false;
        }
        self.selected = keep.deposit(&self.selected);
        for (column, _) in self
            .columns
            .iter_mut()
            .zip(&self.is_decoded)
            .filter(|(_, decoded)| **decoded)
        {
            *column = column.compress(keep);
        }
        true
    }

    fn decode(&mut self, columns: impl IntoIterator<Item = usize>) -> Result<()> {
        let len = self.selected.count();
        for index in columns {
            if std::mem::replace(&mut self.is_decoded[index], true) {
                continue;
            }
            let plan = &self.file.columns[index];
            let decoders = self.group.decoders[index].iter_mut();
            let leaves = decoders.map(|decoder| decoder.read(self.rows.start, &self.selected));
            let stored = assemble(&plan.node, len, &mut leaves.collect::<Result<Vec<_>>>()?)?;
            self.columns[index] = match plan.fill {
                Fill::Nothing | Fill::Deleted => stored,
                Fill::Value(value) => fill_nulls(stored, vec![value; len])?,
                Fill::PositionPlus(base) => {
                    let first = base
                        .wrapping_add_unsigned(self.group.group.positions(self.rows.clone()).start);
                    let all: Vec<i64> = (0..self.rows.len() as i64)
                        .map(|row| first.wrapping_add(row))
                        .collect();
                    fill_nulls(stored, compressed(&all, &self.selected))?
                }
            };
        }
        Ok(())
    }
}
