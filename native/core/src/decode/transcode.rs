//! Rewrites a page of a rare encoding in a common one, so that there is one way to read pages.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Encoding, Repetition};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{AsBytes, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::{ColumnDescriptor, Type};
use serac_kernels::Mask;

use crate::Result;
use crate::error::ensure;
use crate::limits;

/// Decodes `count` values with the `parquet` crate, and returns them in the plain encoding.
pub fn to_plain(
    column: &ColumnDescriptor,
    encoding: Encoding,
    data: Bytes,
    count: u32,
) -> Result<Bytes> {
    let streams = match encoding {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => 0,
    };
    limits::check_delta_lengths(&data, streams, count.into())?;
    let required = Type::primitive_type_builder(column.name(), column.physical_type())
        .with_repetition(Repetition::REQUIRED)
        .with_length(column.type_length())
        .build()?;
    let flat_column = ColumnDescriptor::new(Arc::new(required), 0, 0, column.path().clone());
    let page = OnePage(Some(Page::DataPage {
        buf: data,
        num_values: count,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    }));

    let mut plain = Vec::new();
    let count = count as usize;
    match get_column_reader(Arc::new(flat_column), Box::new(page)) {
        ColumnReader::BoolColumnReader(reader) => {
            let mut bits = Mask::default();
            decode(reader, count, |&bit| bits.push(bit))?;
            plain.extend_from_slice(bytemuck::cast_slice(bits.words()));
        }
        ColumnReader::Int32ColumnReader(r) => decode(r, count, |v| plain.extend(v.to_le_bytes()))?,
        ColumnReader::Int64ColumnReader(r) => decode(r, count, |v| plain.extend(v.to_le_bytes()))?,
        ColumnReader::FloatColumnReader(r) => decode(r, count, |v| plain.extend(v.to_le_bytes()))?,
        ColumnReader::DoubleColumnReader(r) => decode(r, count, |v| plain.extend(v.to_le_bytes()))?,
        ColumnReader::Int96ColumnReader(r) => decode(r, count, |v| plain.extend(v.as_bytes()))?,
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            let mut lengths_fit = true;
            decode(reader, count, |value| {
                lengths_fit &= value.len() == column.type_length() as usize;
                plain.extend(value.data());
            })?;
            ensure!(
                lengths_fit,
                "a value's length is not {}",
                column.type_length()
            );
        }
        ColumnReader::ByteArrayColumnReader(reader) => decode(reader, count, |value| {
            plain.extend((value.len() as u32).to_le_bytes());
            plain.extend(value.data());
        })?,
    }
    Ok(plain.into())
}

fn decode<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    mut count: usize,
    mut emit: impl FnMut(&T::T),
) -> Result<()> {
    const BLOCK: usize = 4096;
    let mut block = Vec::new();
    while count > 0 {
        block.clear();
        reader.read_records(count.min(BLOCK), None, None, &mut block)?;
        ensure!(!block.is_empty(), "a page ends before its last value");
        count -= block.len();
        block.iter().for_each(&mut emit);
    }
    Ok(())
}

/// Rewrites levels of the deprecated bit-packed encoding, most significant bit first, as hybrid
/// runs of one value each.
pub fn to_hybrid(packed: &[u8], width: usize, count: usize) -> Bytes {
    let bit = |at: usize| u32::from(packed[at / 8] >> (7 - at % 8) & 1);
    let mut runs = Vec::new();
    for index in 0..count {
        let level = (index * width..(index + 1) * width).fold(0, |level, at| level << 1 | bit(at));
        runs.push(1 << 1);
        runs.extend(&level.to_le_bytes()[..width.div_ceil(8)]);
    }
    runs.into()
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        let count = self.0.as_ref().map(|page| page.num_values() as usize);
        Ok(count.map(|_| PageMetadata {
            num_rows: count,
            num_levels: count,
            is_dict: false,
        }))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.0 = None;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::hybrid::Hybrid;

    #[test]
    fn reads_bit_packed_levels_most_significant_bit_first() -> Result<()> {
        let runs = to_hybrid(&[0b0000_0101, 0b0011_1001, 0b0111_0111], 3, 8);
        let mut levels = Vec::new();
        Hybrid::new(runs, 3)?.read(8, &mut levels)?;
        assert_eq!(levels, [0, 1, 2, 3, 4, 5, 6, 7]);
        Ok(())
    }
}
