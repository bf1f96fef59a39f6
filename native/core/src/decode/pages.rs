//! The pages of one column chunk, of which only those asked for are decompressed.

use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::Conversion;
use super::page::DataPage;
use super::plain::Plain;
use super::source::Source;
use crate::Result;
use crate::column::Flat;
use crate::error::{corrupt, ensure};
use crate::io::Segments;
use crate::limits;
use crate::metrics::Metrics;

/// Where a chunk's data pages are and which row each begins with, if the file says so.
pub type PageLayout = Option<Vec<PageLocation>>;

pub struct Pages {
    reader: SerializedPageReader<Source>,
    segments: Segments,
    pub(super) column: ColumnDescPtr,
    pub(super) conversion: Conversion,
    dictionary: Option<Arc<Flat>>,
    /// With a layout: the data pages not yet read. Without one: those skipped so far.
    unread: usize,
    has_layout: bool,
    /// The chunk's values, nulls and empty lists, which no one page can have more of.
    max_entries: i64,
    metrics: Arc<Metrics>,
}

impl Pages {
    pub fn new(
        segments: Segments,
        chunk: &ColumnChunkMetaData,
        rows: usize,
        layout: PageLayout,
        conversion: Conversion,
        metrics: Arc<Metrics>,
    ) -> Result<Self> {
        let source = Source {
            segments: segments.clone(),
            has_layout: layout.is_some(),
            max_page_bytes: limits::page_bytes(chunk.uncompressed_size()),
        };
        Ok(Self {
            max_entries: chunk.num_values(),
            unread: layout.as_ref().map_or(0, Vec::len),
            has_layout: layout.is_some(),
            reader: SerializedPageReader::new(Arc::new(source), chunk, rows, layout)?,
            segments,
            column: chunk.column_descr_ptr(),
            conversion,
            dictionary: None,
            metrics,
        })
    }

    /// The chunk's dictionary, if it has one. To be asked before any data page is.
    pub fn dictionary(&mut self) -> Result<Option<Arc<Flat>>> {
        if self.peek()?.is_some_and(|page| page.is_dict) {
            ensure!(
                self.dictionary.is_none(),
                "a column has a second dictionary"
            );
            let page = self
                .reader
                .get_next_page()
                .map_err(|e| self.segments.explain(e))?;
            self.dictionary = Some(decode_dictionary(page, self.conversion)?);
        }
        Ok(self.dictionary.clone())
    }

    /// Skips whole pages of up to `rows` rows in all, as far as their lengths are known unread.
    /// Returns the rows skipped.
    pub(super) fn skip(&mut self, rows: usize) -> Result<usize> {
        let mut skipped = 0;
        while skipped < rows {
            let Some(next) = self.peek()? else { break };
            // Late pages often fall back to the plain encoding, so with a layout to find it by,
            // the dictionary waits until a page needs it.
            if next.is_dict && !self.has_layout {
                self.dictionary()?;
                continue;
            }
            match self.rows_in(&next) {
                Some(page_rows) if page_rows <= rows - skipped => skipped += page_rows,
                _ if next.is_dict => {}
                _ => break,
            }
            self.reader
                .skip_next_page()
                .map_err(|e| self.segments.explain(e))?;
            self.unread += usize::from(!self.has_layout);
        }
        Ok(skipped)
    }

    /// Whether the next page may open with the rest of a row.
    pub(super) fn may_continue_a_row(&mut self) -> Result<bool> {
        if self.has_layout || self.column.max_rep_level() == 0 {
            return Ok(false);
        }
        Ok(self.peek()?.is_some())
    }

    fn peek(&mut self) -> Result<Option<PageMetadata>> {
        self.reader
            .peek_next_page()
            .map_err(|e| self.segments.explain(e))
    }

    /// The row count in a repeated column's page header is not used: some writers got it wrong.
    fn rows_in(&self, page: &PageMetadata) -> Option<usize> {
        match self.has_layout {
            true => page.num_rows,
            false => page.num_levels.filter(|_| self.column.max_rep_level() == 0),
        }
    }

    pub(super) fn read(&mut self) -> Result<DataPage> {
        self.dictionary()?;
        let announced = self.peek()?.and_then(|page| self.rows_in(&page));
        let Self {
            reader,
            segments,
            dictionary,
            conversion,
            column,
            ..
        } = self;
        let page = reader.get_next_page().map_err(|e| segments.explain(e))?;
        let page =
            page.ok_or_else(|| corrupt!("column {} ends before its last row", column.path()))?;
        let (entries, most) = (i64::from(page.num_values()), self.max_entries);
        ensure!(
            entries <= most,
            "a page has {entries} values, and its chunk {most}"
        );
        let page = DataPage::new(&page, column, conversion.layout, || match dictionary {
            Some(dictionary) => Ok(Arc::clone(dictionary)),
            None => {
                let page = reader
                    .take_deferred_dictionary()
                    .map_err(|e| segments.explain(e))?;
                Ok(Arc::clone(
                    dictionary.insert(decode_dictionary(page, *conversion)?),
                ))
            }
        })?;
        if let Some(expected) = announced {
            let rows = page.rows_left();
            ensure!(
                rows == expected,
                "a page has {rows} rows, expected {expected}"
            );
            ensure!(!page.continues_a_row(), "a page does not begin with a row");
        }
        self.metrics.pages_read.add(1);
        self.unread -= usize::from(self.has_layout);
        Ok(page)
    }

    pub(super) fn memory(&self) -> usize {
        self.segments.memory()
            + self
                .dictionary
                .as_ref()
                .map_or(0, |entries| entries.memory())
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.metrics.pages_skipped.add(self.unread);
    }
}

fn decode_dictionary(page: Option<Page>, conversion: Conversion) -> Result<Arc<Flat>> {
    match page {
        Some(Page::DictionaryPage {
            buf,
            num_values,
            encoding: Encoding::PLAIN | Encoding::PLAIN_DICTIONARY,
            ..
        }) => {
            let stored = Plain::new(buf, conversion.layout).read_all(num_values as usize)?;
            Ok(Arc::new(conversion.apply(stored)?))
        }
        _ => Err(corrupt!(
            "a page has keys, but its column has no plain dictionary"
        )),
    }
}
