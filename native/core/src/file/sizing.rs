//! How much to fetch and to decode at a time, so that memory follows neither file nor row size.

use super::OpenFile;
use super::footer::{RowGroup, byte_range};

/// A local read this large costs little more than its copy, and still fits the L2 cache.
pub const LOCAL_SEGMENT: u64 = 128 << 10;
/// A remote read this large spends most of its time on transfer.
const REMOTE_SEGMENT: u64 = 8 << 20;
/// Enough rows to repay the fixed cost of each of their columns.
pub const USUAL_BATCH_ROWS: usize = 4096;
/// Narrow rows make for more of them in a batch, as far as the L2 cache holds them.
const CACHED_BATCH_BYTES: u128 = 512 << 10;
/// Wide rows make for fewer.
const MAX_BATCH_BYTES: u128 = 8 << 20;
/// A batch with no columns is only a count.
const COUNTED_ROWS: usize = 1 << 20;
/// Parquet writers' usual limits.
const PAGE_BYTES: u128 = 1 << 20;
const PAGE_ROWS: u128 = 20_000;

/// What reads and batches shrink to when memory is short.
pub const LEAST_SEGMENT: u64 = 16 << 10;
pub const LEAST_BATCH_ROWS: usize = 256;

/// The size of one column's reads from remote storage. Each column holds one and awaits another,
/// and half the task's share is spent on them.
pub fn remote_segment(share: usize, leaves: usize) -> u64 {
    ((share / 4 / leaves.max(1)) as u64).clamp(LOCAL_SEGMENT, REMOTE_SEGMENT)
}

/// The rows that fit a batch, if `rows` of them take `bytes`.
pub fn batch_rows(wanted: usize, rows: usize, bytes: usize) -> usize {
    let fitting = |room: u128| rows as u128 * room / bytes.max(1) as u128;
    (USUAL_BATCH_ROWS as u128)
        .clamp(fitting(CACHED_BATCH_BYTES), fitting(MAX_BATCH_BYTES))
        .clamp(1, wanted as u128) as usize
}

/// The most rows in a batch of this row group. It goes by all rows, since a filter that has passed
/// few so far may pass all of the next.
pub fn max_batch_rows(file: &OpenFile, group: RowGroup, wanted: usize) -> usize {
    match file.columns.is_empty() {
        true => COUNTED_ROWS,
        false => batch_rows(wanted, group.rows, decoded_bytes(file, group)),
    }
}

/// A guess at the memory that reading a row group takes: a segment, a dictionary and a page of
/// each column, and a batch.
pub fn working_memory(file: &OpenFile, group: RowGroup, wanted_rows: usize) -> usize {
    let rows = group.rows as u128;
    // However large they are, parquet-java puts this many rows in a page.
    let writer = file.footer.file_metadata().created_by();
    let least_page_rows = match writer.is_some_and(|name| name.starts_with("parquet-mr")) {
        true => 100,
        false => 1,
    };
    let of_chunks = file.leaves().map(|leaf| {
        let chunk = file.chunk(group, leaf);
        let (stored, size) = (byte_range(chunk), chunk.uncompressed_size().max(0) as u128);
        let dictionary = (chunk.data_page_offset() as u64).saturating_sub(stored.start);
        let page = (size * PAGE_ROWS / rows).min(size).min(PAGE_BYTES);
        let page = page.max(size * least_page_rows.min(rows) / rows);
        let buffers = file.segment_size * if file.input.is_local() { 1 } else { 2 };
        u128::from(buffers.min(stored.end - stored.start) + dictionary) + page
    });
    let batch_rows = max_batch_rows(file, group, wanted_rows).min(group.rows) as u128;
    let batch = decoded_bytes(file, group) as u128 * batch_rows / rows;
    usize::try_from(of_chunks.sum::<u128>() + batch).unwrap_or(usize::MAX)
}

fn decoded_bytes(file: &OpenFile, group: RowGroup) -> usize {
    file.leaves()
        .map(|leaf| file.chunk(group, leaf))
        .fold(0usize, |sum, chunk| {
            let values = (chunk.num_values().max(0) as usize).saturating_mul(8);
            sum.saturating_add(values.max(chunk.uncompressed_size().max(0) as usize))
        })
}
