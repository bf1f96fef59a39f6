//! Reads chosen rows of one column chunk, front to back.

use serac_kernels::Mask;

use super::page::{DataPage, Wanted};
use super::{Decoded, Pages};
use crate::Result;
use crate::error::ensure;

/// A cursor that rests only where a row begins. It touches no page without a wanted row, where the
/// file lets it tell.
pub struct ChunkDecoder {
    pub pages: Pages,
    /// The page that the next row begins in, once it is read.
    page: Option<DataPage>,
    next_row: usize,
    wanted: Wanted,
}

impl ChunkDecoder {
    /// A decoder of values, without the levels that shape a nested column.
    pub fn new(pages: Pages) -> Self {
        Self {
            pages,
            page: None,
            next_row: 0,
            wanted: Wanted {
                values: true,
                levels: false,
            },
        }
    }

    pub fn keep_levels(&mut self) {
        self.wanted.levels = true;
    }

    pub fn drop_values(&mut self) {
        self.wanted.values = false;
    }

    /// Reads the rows set in `keep`, whose first bit stands for `first_row` of the row group.
    pub fn read(&mut self, first_row: usize, keep: &Mask) -> Result<Decoded> {
        let mut out = Decoded::new(self.pages.conversion);
        let end = keep.last_one().map_or(0, |last| last + 1);
        let mut at = 0;
        while let Some(start) = keep.next(at, true) {
            let mut page = self.seek(first_row + start)?;
            at = end.min(start + page.rows_left());
            page.read(&keep.slice(start..at), self.wanted, &mut out)?;
            self.next_row += at - start;
            self.page = match page.rows_left() {
                0 => self.finish_row(keep.get(at - 1).then_some(&mut out))?,
                _ => Some(page),
            };
        }
        Ok(out)
    }

    pub fn memory(&self) -> usize {
        self.pages.memory() + self.page.as_ref().map_or(0, DataPage::memory)
    }

    /// Moves to `row`, and takes the page that it begins in.
    fn seek(&mut self, row: usize) -> Result<DataPage> {
        loop {
            let mut page = match self.page.take() {
                Some(page) => page,
                None => {
                    self.next_row += self.pages.skip(row - self.next_row)?;
                    let page = self.pages.read()?;
                    ensure!(
                        !page.continues_a_row(),
                        "a column does not begin with a row"
                    );
                    page
                }
            };
            if row < self.next_row + page.rows_left() {
                page.skip(row - self.next_row)?;
                self.next_row = row;
                return Ok(page);
            }
            self.next_row += page.rows_left();
            self.page = self.finish_row(None)?;
        }
    }

    /// Follows a page's last row into the next pages, where old writers let a list run on.
    /// Returns the page that the next row begins in, if it had to be read.
    fn finish_row(&mut self, mut out: Option<&mut Decoded>) -> Result<Option<DataPage>> {
        while self.pages.may_continue_a_row()? {
            let mut page = self.pages.read()?;
            match &mut out {
                Some(out) => page.read_continuation(self.wanted, out)?,
                None => page.skip(0)?,
            }
            if page.rows_left() > 0 {
                return Ok(Some(page));
            }
        }
        Ok(None)
    }
}
