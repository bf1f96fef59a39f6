//! A Parquet file's footer, checked so that the rest of the reader can trust its numbers.

use std::ops::Range;

use parquet::basic::Compression;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    ColumnChunkMetaData, FooterTail, ParquetMetaData, ParquetMetaDataOptions,
    ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};

use crate::Result;
use crate::error::{corrupt, ensure, unsupported};
use crate::io::InputFile;
use crate::limits::{self, MAX_FOOTER_BYTES};

/// Enough for most footers in one read, and on remote storage for the page indexes too.
const LOCAL_TAIL_BYTES: u64 = 8 << 10;
const REMOTE_TAIL_BYTES: u64 = 128 << 10;
/// A remote file this small is fetched whole.
const SMALL_FILE_BYTES: u64 = 256 << 10;

/// One row group of a split.
#[derive(Clone, Copy, Debug)]
pub struct RowGroup {
    pub index: usize,
    /// The position of its first row, counted from the start of the file.
    pub first_position: u64,
    pub rows: usize,
}

impl RowGroup {
    /// The file positions of some of its rows.
    pub fn positions(&self, rows: Range<usize>) -> Range<u64> {
        self.first_position + rows.start as u64..self.first_position + rows.end as u64
    }
}

pub fn read(file: &mut InputFile) -> Result<ParquetMetaData> {
    let size = file.size();
    file.keep_tail(match size {
        _ if file.is_local() => LOCAL_TAIL_BYTES,
        ..=SMALL_FILE_BYTES => size,
        _ => REMOTE_TAIL_BYTES,
    })?;
    let too_short = || corrupt!("not a Parquet file: its {size} bytes cannot hold its footer");
    let end = size.checked_sub(FOOTER_SIZE as u64).ok_or_else(too_short)?;
    let tail = FooterTail::try_new(file.read(end..size)?.first_chunk().ok_or_else(too_short)?)?;
    if tail.is_encrypted_footer() {
        return Err(unsupported!("the file is encrypted"));
    }
    let start = end
        .checked_sub(tail.metadata_length() as u64)
        .ok_or_else(too_short)?;
    let length = tail.metadata_length();
    ensure!(
        length <= MAX_FOOTER_BYTES,
        "the footer claims {length} bytes, expected {MAX_FOOTER_BYTES} at most"
    );
    let bytes = file.read(start..end)?;
    limits::check_schema(&bytes)?;
    let options =
        ParquetMetaDataOptions::new().with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options));
    footer.map_err(|error| corrupt!("invalid footer: {error}"))
}

/// The row groups whose midpoint lies in `split`. So each belongs to exactly one split.
pub fn row_groups(
    footer: &ParquetMetaData,
    file_size: u64,
    split: &Range<u64>,
) -> Result<Vec<RowGroup>> {
    let mut groups = Vec::new();
    let mut first_position = 0u64;
    for (index, group) in footer.row_groups().iter().enumerate() {
        let rows = group.num_rows();
        ensure!(
            (0..=i64::from(u32::MAX)).contains(&rows),
            "row group {index} has {rows} rows"
        );
        if rows > 0 && split.contains(&midpoint(group, file_size)?) {
            groups.push(RowGroup {
                index,
                first_position,
                rows: rows as usize,
            });
        }
        first_position += rows as u64;
    }
    Ok(groups)
}

fn midpoint(group: &RowGroupMetaData, file_size: u64) -> Result<u64> {
    let mut start = None;
    let mut size = 0;
    for chunk in group.columns() {
        let bytes = byte_range(chunk);
        let path = chunk.column_path();
        ensure!(
            bytes.end <= file_size,
            "column {path} lies at {bytes:?} of {file_size} bytes"
        );
        // As parquet-java has it, since stock may read the file's other splits.
        let has_zero_offset = chunk.dictionary_page_offset() == Some(0);
        start.get_or_insert(if has_zero_offset { 0 } else { bytes.start });
        size += bytes.end - bytes.start;
    }
    let midpoint = start.ok_or_else(|| corrupt!("a row group has no columns"))? + size / 2;
    ensure!(
        midpoint < file_size,
        "a row group of {size} bytes overruns the file"
    );
    Ok(midpoint)
}

/// Where a chunk's pages lie. Some writers give a dictionary offset of zero for none.
pub fn byte_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let data = chunk.data_page_offset();
    let dictionary = chunk
        .dictionary_page_offset()
        .filter(|offset| (1..data).contains(offset));
    let start = dictionary.unwrap_or(data) as u64;
    start..start.saturating_add(chunk.compressed_size() as u64)
}

/// The chunk's metadata, mended so that the Parquet crate finds its pages where `byte_range` does.
pub fn mended(chunk: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData> {
    let start = byte_range(chunk).start as i64;
    let dictionary = chunk
        .dictionary_page_offset()
        .filter(|&offset| offset == start);
    Ok(chunk
        .clone()
        .into_builder()
        .set_dictionary_page_offset(dictionary)
        .build()?)
}

pub fn check_readable(chunk: &ColumnChunkMetaData) -> Result<()> {
    match (chunk.compression(), chunk.file_path()) {
        (Compression::LZO, _) => Err(unsupported!("the file is compressed with LZO")),
        (_, Some(other)) if !other.is_empty() => Err(unsupported!("a column lies in {other}")),
        _ => Ok(()),
    }
}
