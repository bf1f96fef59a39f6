//! Estimates from a footer how much memory is needed to read a row group.

use super::OpenFile;
use super::footer::{RowGroup, byte_range};
use super::plan::Node;
use crate::decode::COLUMN_COPIES;

/// The limits that Parquet writers usually put on a page's bytes and rows.
const PAGE_BYTES: u128 = 1 << 20;
const PAGE_ROWS: u128 = 20_000;
/// Estimates assume no page larger than this. A larger page uses whatever memory is free when it is
/// read, or is spilled to disk.
const MAX_PLANNED_PAGE_BYTES: u128 = 8 << 20;
/// About how much larger a dictionary is decoded than stored.
const DICTIONARY_EXPANSION: u128 = 3;
/// Sums are capped here, so that a damaged footer's sizes cannot overflow.
const MAX_BYTES: u128 = 1 << 48;

/// The estimated sizes, in bytes, of the wanted columns of one row group.
pub struct SizeEstimate {
    rows: usize,
    /// The stored bytes of each column chunk.
    chunks: Vec<u64>,
    /// The number of fetched segments that each column holds at once.
    segments: u64,
    /// The memory for one page and the dictionary of every column.
    pub pages: usize,
    /// The most extra memory that one column needs while one of its pages is being decoded.
    pub scratch: usize,
    /// The decoded size of all columns' values. `largest_column` is that of the largest column.
    pub decoded: usize,
    largest_column: usize,
    /// The bytes that the constant columns would add to each row, if they were copied into it.
    pub constants_per_row: usize,
}

impl SizeEstimate {
    pub fn new(file: &OpenFile, group: RowGroup) -> Self {
        let rows = group.rows as u128;
        // parquet-java puts at least 100 rows in a page, however large the rows are.
        let writer = file.footer.file_metadata().created_by();
        let least_page_rows = match writer.is_some_and(|name| name.starts_with("parquet-mr")) {
            true => 100,
            false => 1,
        };
        let (mut pages, mut scratch, mut decoded, mut largest_column) = (0, 0, 0, 0);
        let mut chunks = Vec::new();
        for chunk in file.leaves().map(|leaf| file.chunk(group, leaf)) {
            let (stored, size) = (byte_range(chunk), chunk.uncompressed_size().max(0) as u128);
            let dictionary = (chunk.data_page_offset() as u64).saturating_sub(stored.start);
            let dictionary = (u128::from(dictionary) * DICTIONARY_EXPANSION).min(size);
            let page = (size * PAGE_ROWS / rows).min(size).min(PAGE_BYTES);
            let page = page.max(size * least_page_rows.min(rows) / rows);
            let page = page.min(MAX_PLANNED_PAGE_BYTES);
            let values = size.max(chunk.num_values().max(0) as u128 * 8);
            chunks.push(stored.end - stored.start);
            pages += page + dictionary;
            scratch = scratch.max((COLUMN_COPIES as u128 * page).max(2 * dictionary));
            decoded += values;
            largest_column = largest_column.max(values);
        }
        Self {
            rows: group.rows,
            chunks,
            segments: if file.input.is_local() { 1 } else { 3 },
            pages: capped(pages),
            scratch: capped(scratch),
            decoded: capped(decoded),
            largest_column: capped(largest_column),
            constants_per_row: file.columns.iter().map(|c| constant_size(&c.node)).sum(),
        }
    }

    /// The fetched bytes that all columns hold, if they are read in segments of this size.
    pub fn fetched(&self, segment: u64) -> usize {
        let held = self
            .chunks
            .iter()
            .map(|&all| all.min(segment * self.segments));
        capped(held.map(u128::from).sum())
    }

    /// The memory of a batch of `rows` rows, with the copies of the column being decoded.
    pub fn batch(&self, rows: usize) -> usize {
        capped(self.with_copies() * rows.min(self.rows) as u128 / self.rows as u128)
    }

    /// The decoded size of a batch that fits in `memory`, allowing for the copies of the column
    /// being decoded.
    pub fn decoded_in(&self, memory: usize) -> usize {
        capped(memory as u128 * self.decoded.max(1) as u128 / self.with_copies().max(1))
    }

    fn with_copies(&self) -> u128 {
        self.decoded as u128 + (COLUMN_COPIES * self.largest_column) as u128
    }
}

fn capped(bytes: u128) -> usize {
    bytes.min(MAX_BYTES) as usize
}

fn constant_size(node: &Node) -> usize {
    match node {
        Node::Constant(value) => value.expanded_size(),
        Node::Struct { fields, .. } => fields.iter().map(constant_size).sum(),
        Node::List { element, .. } => constant_size(element),
        Node::Null | Node::Primitive { .. } | Node::Variant { .. } => 0,
    }
}
