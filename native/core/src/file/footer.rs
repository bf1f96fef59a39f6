//! Reads a Parquet file's footer, and checks it so that the rest of the reader can trust it.

use std::ops::Range;

use bytes::Bytes;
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
use crate::memory::Reservation;
use crate::thrift::{I64, LIST, STRUCT, for_each_field, list_header, skip, zigzag};

/// How much of a file's end is fetched first. It covers most footers in one read, and on remote
/// storage the page indexes too.
const LOCAL_TAIL_BYTES: u64 = 8 << 10;
const REMOTE_TAIL_BYTES: u64 = 128 << 10;
/// A large remote file gets a longer tail, since its page indexes grow with it.
const TAIL_DIVISOR: u64 = 200;
const MAX_TAIL_BYTES: u64 = 512 << 10;
/// A remote file this small is fetched whole.
const SMALL_FILE_BYTES: u64 = 256 << 10;
/// A footer takes up to about this many times its stored size, with its decoded form.
const FOOTER_EXPANSION: usize = 10;

/// One row group of a split.
#[derive(Clone, Copy, Debug)]
pub struct RowGroup {
    /// The row group's index in the trimmed footer, which has only the row groups of the split.
    pub index: usize,
    /// The position of its first row, counted from the start of the file.
    pub first_position: u64,
    pub rows: usize,
}

impl RowGroup {
    /// Converts a range of this row group's rows to row positions in the file.
    pub fn positions(&self, rows: Range<usize>) -> Range<u64> {
        self.first_position + rows.start as u64..self.first_position + rows.end as u64
    }
}

/// Reads the footer, and keeps only the row groups whose midpoint lies in `split`, so that each row
/// group belongs to exactly one split. On return, `reservation` covers the trimmed footer and the
/// file's cached tail.
pub fn read(
    file: &mut InputFile,
    split: &Range<u64>,
    reservation: &mut Reservation,
) -> Result<(ParquetMetaData, Vec<RowGroup>)> {
    let bytes = fetch(file, reservation)?;
    limits::check_schema(&bytes)?;
    let stated_sizes = stated_group_sizes(&bytes)?;
    let options =
        ParquetMetaDataOptions::new().with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options));
    let footer = footer.map_err(|error| corrupt!("invalid footer: {error}"))?;

    let mut footer = footer.into_builder();
    let (mut kept, mut groups, mut first_position) = (Vec::new(), Vec::new(), 0u64);
    for (index, group) in footer.take_row_groups().into_iter().enumerate() {
        let (rows, stated_size) = (group.num_rows(), stated_sizes.get(index).copied().flatten());
        let rows =
            u32::try_from(rows).map_err(|_| corrupt!("row group {index} has {rows} rows"))?;
        if rows > 0 && split.contains(&midpoint(&group, stated_size, file.size())?) {
            groups.push(RowGroup {
                index: kept.len(),
                first_position,
                rows: rows as usize,
            });
            kept.push(group);
        }
        first_position += u64::from(rows);
    }
    let footer = footer.set_row_groups(kept).build();
    reservation.resize_or_wait(file.memory() + footer.memory_size())?;
    Ok((footer, groups))
}

/// Fetches the footer's bytes, and reserves the memory to decode them.
fn fetch(file: &mut InputFile, reservation: &mut Reservation) -> Result<Bytes> {
    let size = file.size();
    let tail_bytes = match size {
        _ if file.is_local() => size.min(LOCAL_TAIL_BYTES),
        ..=SMALL_FILE_BYTES => size,
        _ => (size / TAIL_DIVISOR).clamp(REMOTE_TAIL_BYTES, MAX_TAIL_BYTES),
    };
    reservation.resize_or_wait(tail_bytes as usize)?;
    file.keep_tail(tail_bytes)?;
    let too_short = || corrupt!("not a Parquet file: its {size} bytes cannot hold its footer");
    let end = size.checked_sub(FOOTER_SIZE as u64).ok_or_else(too_short)?;
    let tail = FooterTail::try_new(file.read(end..size)?.first_chunk().ok_or_else(too_short)?)?;
    if tail.is_encrypted_footer() {
        return Err(unsupported!("the file is encrypted"));
    }
    let length = tail.metadata_length();
    let start = end.checked_sub(length as u64).ok_or_else(too_short)?;
    ensure!(
        length <= MAX_FOOTER_BYTES,
        "the footer claims {length} bytes, expected {MAX_FOOTER_BYTES} at most"
    );
    reservation.resize_or_wait(file.memory() + length * FOOTER_EXPANSION)?;
    file.read(start..end)
}

/// Returns each row group's `total_compressed_size`, if it states one. Fails as unsupported if the
/// file has encrypted columns. This walks the Thrift itself because the Parquet crate drops both
/// facts.
fn stated_group_sizes(mut footer: &[u8]) -> Result<Vec<Option<i64>>> {
    const ROW_GROUPS: i64 = 4;
    const ENCRYPTION_ALGORITHM: i64 = 8;
    const TOTAL_COMPRESSED_SIZE: i64 = 6;

    let (mut sizes, mut is_encrypted) = (Vec::new(), false);
    let walked = for_each_field(&mut footer, |footer, id, kind| {
        is_encrypted |= (id, kind) == (ENCRYPTION_ALGORITHM, STRUCT);
        if (id, kind) != (ROW_GROUPS, LIST) {
            return skip(footer, kind, 0);
        }
        (0..list_header(footer)?.0).try_for_each(|_| {
            let mut size = None;
            for_each_field(footer, |group, id, kind| match (id, kind) {
                (TOTAL_COMPRESSED_SIZE, I64) => zigzag(group).map(|stated| size = Some(stated)),
                _ => skip(group, kind, 0),
            })?;
            sizes.push(size);
            Some(())
        })
    });
    ensure!(walked.is_some(), "invalid footer: its Thrift is damaged");
    match is_encrypted {
        true => Err(unsupported!("the file has encrypted columns")),
        false => Ok(sizes),
    }
}

/// Computes a row group's midpoint exactly as parquet-java does. The stock reader may read the
/// file's other splits, and any disagreement would lose or duplicate a row group.
fn midpoint(group: &RowGroupMetaData, stated_size: Option<i64>, file_size: u64) -> Result<u64> {
    let mut size = 0;
    for chunk in group.columns() {
        let bytes = byte_range(chunk);
        let path = chunk.column_path();
        ensure!(
            bytes.end <= file_size,
            "column {path} lies at {bytes:?} of {file_size} bytes"
        );
        size += i128::from(bytes.end - bytes.start);
    }
    let first = group.columns().first();
    let first = first.ok_or_else(|| corrupt!("a row group has no columns"))?;
    let data = first.data_page_offset();
    let start = first.dictionary_page_offset().map_or(data, |d| d.min(data));
    let size = stated_size.map_or(size, i128::from);
    let midpoint = u64::try_from(i128::from(start) + size / 2).ok();
    midpoint
        .filter(|&midpoint| midpoint < file_size)
        .ok_or_else(|| corrupt!("a row group of {size} bytes overruns the file"))
}

/// The byte range of a chunk's pages. Some writers give a dictionary offset of zero to mean that
/// there is no dictionary.
pub fn byte_range(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let data = chunk.data_page_offset();
    let dictionary = chunk
        .dictionary_page_offset()
        .filter(|offset| (1..data).contains(offset));
    let start = dictionary.unwrap_or(data) as u64;
    start..start.saturating_add(chunk.compressed_size() as u64)
}

pub fn check_readable(chunk: &ColumnChunkMetaData) -> Result<()> {
    match (chunk.compression(), chunk.file_path()) {
        (Compression::LZO, _) => Err(unsupported!("the file is compressed with LZO")),
        (_, Some(other)) if !other.is_empty() => Err(unsupported!("a column lies in {other}")),
        _ => Ok(()),
    }
}
