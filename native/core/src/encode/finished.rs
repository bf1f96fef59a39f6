//! The finished pages of a column chunk, held until its row group is complete.

use parquet::basic::{BoundaryOrder, Encoding, EncodingMask, PageType};
use parquet::bloom_filter::Sbbf;
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{
    ColumnChunkMetaData, ColumnIndexBuilder, OffsetIndexBuilder, PageEncodingStats,
};
use parquet::schema::types::ColumnDescPtr;

use super::page::FramedPage;
use super::spill::{ChunkBytes, Piece, Spill};
use super::{ChunkOptions, Summary};
use crate::Result;
use crate::error::invalid;
use crate::filter::Key;

/// The approximate memory of one page's entries in the column index and the offset index.
const PAGE_METADATA_BYTES: usize = 256;

pub struct FinishedPages {
    pieces: Vec<Piece>,
    /// The size and the rows of each page.
    pages: Vec<(usize, usize)>,
    /// The encoding of each run of data pages, with their number.
    encodings: Vec<(Encoding, usize)>,
    /// The size of the dictionary page, or zero if there is none.
    dictionary_size: usize,
    size: usize,
    uncompressed_size: usize,
    in_memory: usize,
    summary: Summary,
    index: ColumnIndexBuilder,
    last_bounds: Option<(Key, Key)>,
    is_rising: bool,
    is_falling: bool,
}

impl FinishedPages {
    pub fn new(options: &ChunkOptions) -> Self {
        Self {
            pieces: Vec::new(),
            pages: Vec::new(),
            encodings: Vec::new(),
            dictionary_size: 0,
            size: 0,
            uncompressed_size: 0,
            in_memory: 0,
            summary: Summary::default(),
            index: ColumnIndexBuilder::new(options.stored.physical),
            last_bounds: None,
            is_rising: true,
            is_falling: true,
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn memory(&self) -> usize {
        self.in_memory
    }

    /// The memory used by the pages' metadata, which stays in memory when the pages are spilled.
    pub fn metadata(&self) -> usize {
        self.pages.len() * PAGE_METADATA_BYTES + self.summary.memory()
    }

    pub fn set_dictionary(&mut self, page: FramedPage) {
        self.dictionary_size = page.bytes.len();
        self.insert(0, page);
    }

    fn insert(&mut self, index: usize, page: FramedPage) {
        self.size += page.bytes.len();
        self.in_memory += page.bytes.len();
        self.uncompressed_size += page.uncompressed_size;
        self.pieces
            .insert(index, Piece::InMemory(page.bytes.into()));
    }

    pub fn push(
        &mut self,
        page: FramedPage,
        encoding: Encoding,
        rows: usize,
        summary: Summary,
        options: &ChunkOptions,
    ) {
        self.pages.push((page.bytes.len(), rows));
        match self.encodings.last_mut() {
            Some((last, count)) if *last == encoding => *count += 1,
            _ => self.encodings.push((encoding, 1)),
        }
        self.insert(self.pieces.len(), page);

        let nulls = summary.nulls.cast_signed();
        let nans = Key::nan(options.stored.kind).map(|_| summary.nans.cast_signed());
        let bounds = (options.statistics).then(|| summary.page_bounds(options.stored));
        match bounds.flatten() {
            Some([min, max]) => {
                self.note_order(summary.bounds());
                self.index.append(false, min, max, nulls, nans);
            }
            None if summary.nulls == summary.entries => {
                self.index.append(true, Vec::new(), Vec::new(), nulls, nans)
            }
            None => self.index.to_invalid(),
        }
        self.summary.add(summary);
    }

    /// Tracks whether the page bounds ascend or descend. Strings always count as unordered, because
    /// truncating their bounds can change the order.
    fn note_order(&mut self, bounds: Option<&(Key, Key)>) {
        let is_number = |(min, _): &&(Key, Key)| matches!(min, Key::Number(_));
        match (bounds.filter(is_number), &self.last_bounds) {
            (None, _) => (self.is_rising, self.is_falling) = (false, false),
            (Some(next), Some(last)) => {
                self.is_rising &= last.0 <= next.0 && last.1 <= next.1;
                self.is_falling &= last.0 >= next.0 && last.1 >= next.1;
            }
            (Some(_), None) => {}
        }
        self.last_bounds = bounds.filter(is_number).cloned();
    }

    pub fn spill(&mut self, spill: &mut Spill) -> Result<()> {
        self.pieces
            .iter_mut()
            .try_for_each(|piece| spill.take(piece))?;
        self.in_memory = 0;
        Ok(())
    }

    /// Returns the chunk's bytes and footer metadata, in the form that the `parquet` crate appends
    /// to a file.
    pub fn close(
        mut self,
        column: ColumnDescPtr,
        bloom_filter: Option<Sbbf>,
        options: &ChunkOptions,
    ) -> Result<ClosedChunk> {
        self.summary
            .check_limits(&column.path().string(), options.stored.kind)?;
        let first_page = self.dictionary_size;
        let version = options.page_version;
        let dictionary = (
            PageType::DICTIONARY_PAGE,
            version.dictionary_encodings()[0],
            1,
        );
        let data = self.encodings.iter();
        let data = data.map(|&(encoding, count)| (version.data_page_type(), encoding, count));
        let counts = (first_page > 0)
            .then_some(dictionary)
            .into_iter()
            .chain(data);
        let encodings: Vec<_> = counts
            .clone()
            .map(|(_, encoding, _)| encoding)
            .chain([Encoding::RLE])
            .collect();
        let counts = counts.map(|(page_type, encoding, count)| {
            Ok(PageEncodingStats {
                page_type,
                encoding,
                count: footer_number(count)?,
            })
        });
        let mut metadata = ColumnChunkMetaData::builder(column)
            .set_compression_codec(options.codec.id())
            .set_encodings_mask(EncodingMask::new_from_encodings(encodings.iter()))
            .set_page_encoding_stats(counts.collect::<Result<_>>()?)
            .set_num_values(self.summary.entries.cast_signed())
            .set_total_compressed_size(footer_number(self.size)?)
            .set_total_uncompressed_size(footer_number(self.uncompressed_size)?)
            .set_dictionary_page_offset((first_page > 0).then_some(0))
            .set_data_page_offset(footer_number(first_page)?);
        let statistics = (options.statistics).then(|| self.summary.to_parquet(options.stored));
        if let Some(statistics) = statistics.flatten() {
            metadata = metadata.set_statistics(statistics);
        }

        let (mut locations, mut offset) = (OffsetIndexBuilder::new(), first_page);
        for &(size, rows) in &self.pages {
            locations.append_offset_and_size(footer_number(offset)?, footer_number(size)?);
            locations.append_row_count(footer_number(rows)?);
            offset += size;
        }
        self.index
            .set_boundary_order(match (self.is_rising, self.is_falling) {
                (true, _) => BoundaryOrder::ASCENDING,
                (_, true) => BoundaryOrder::DESCENDING,
                _ => BoundaryOrder::UNORDERED,
            });
        let has_index = options.statistics && self.index.valid();
        let description = ColumnCloseResult {
            bytes_written: offset as u64,
            rows_written: self.pages.iter().map(|&(_, rows)| rows as u64).sum(),
            metadata: metadata.build()?,
            bloom_filter,
            column_index: has_index.then(|| self.index.build()).transpose()?,
            offset_index: Some(locations.build()),
        };
        Ok(ClosedChunk {
            bytes: ChunkBytes::new(self.pieces, self.size),
            description,
            summary: self.summary,
        })
    }
}

/// Converts a size or a count to a signed integer of Parquet's metadata, failing if it is too
/// large.
fn footer_number<T: TryFrom<usize>>(number: usize) -> Result<T> {
    T::try_from(number).map_err(|_| invalid!("a size of {number} is too large for Parquet"))
}

pub struct ClosedChunk {
    pub bytes: ChunkBytes,
    pub description: ColumnCloseResult,
    pub summary: Summary,
}
