//! Compresses a page, and puts its header and checksum before it.
//!
//! The header is a `PageHeader` in Thrift's compact protocol. It is written here because the
//! `parquet` crate's has no checksum.

use parquet::basic::{Encoding, PageType};

use crate::Result;
use crate::error::invalid;
use crate::spec::{Codec, PageVersion};
use crate::thrift::{FALSE, STOP, STRUCT, TRUE, put_next_i32_field};

impl PageVersion {
    /// The encodings that parquet-java declares for a dictionary page, and for the data pages that
    /// refer to it.
    pub(super) fn dictionary_encodings(self) -> [Encoding; 2] {
        match self {
            Self::V1 => [Encoding::PLAIN_DICTIONARY; 2],
            Self::V2 => [Encoding::PLAIN, Encoding::RLE_DICTIONARY],
        }
    }

    pub(super) fn data_page_type(self) -> PageType {
        match self {
            Self::V1 => PageType::DATA_PAGE,
            Self::V2 => PageType::DATA_PAGE_V2,
        }
    }
}

/// The parts of a data page.
pub struct DataPage {
    pub entries: usize,
    pub nulls: usize,
    pub rows: usize,
    /// The encoded repetition and definition levels. Each is empty if the column has none.
    pub levels: [Vec<u8>; 2],
    pub encoding: Encoding,
    pub values: Vec<u8>,
}

pub struct FramedPage {
    pub bytes: Vec<u8>,
    /// The uncompressed size including the page header, which is how Parquet counts it.
    pub uncompressed_size: usize,
}

/// The struct within a `PageHeader` that describes one type of page.
struct Details<'a> {
    page_type: PageType,
    /// The values of its first fields.
    numbers: &'a [usize],
    /// The value of the field after those, if it has one.
    is_compressed: Option<bool>,
}

pub fn frame_dictionary(
    entries: usize,
    body: Vec<u8>,
    version: PageVersion,
    codec: Codec,
) -> Result<FramedPage> {
    let details = Details {
        page_type: PageType::DICTIONARY_PAGE,
        numbers: &[entries, version.dictionary_encodings()[0] as usize],
        is_compressed: None,
    };
    frame(&details, body.len(), &codec.compress(body)?)
}

pub fn frame_data(page: DataPage, version: PageVersion, codec: Codec) -> Result<FramedPage> {
    let ([repetition, definition], encoding) = (&page.levels, page.encoding as usize);
    match version {
        PageVersion::V1 => {
            let mut body = Vec::new();
            for levels in page.levels.iter().filter(|levels| !levels.is_empty()) {
                body.extend((levels.len() as u32).to_le_bytes());
                body.extend(levels);
            }
            body.extend(page.values);
            let rle = Encoding::RLE as usize;
            let details = Details {
                page_type: version.data_page_type(),
                numbers: &[page.entries, encoding, rle, rle],
                is_compressed: None,
            };
            frame(&details, body.len(), &codec.compress(body)?)
        }
        PageVersion::V2 => {
            let size = repetition.len() + definition.len() + page.values.len();
            let counts = [page.entries, page.nulls, page.rows, encoding];
            // Readers differ on what compressed values of no bytes look like.
            let is_compressed = !page.values.is_empty();
            let details = Details {
                page_type: version.data_page_type(),
                numbers: &[&counts[..], &[definition.len(), repetition.len()]].concat(),
                is_compressed: Some(is_compressed),
            };
            let values = match is_compressed {
                true => codec.compress(page.values)?,
                false => page.values,
            };
            frame(
                &details,
                size,
                &[&repetition[..], definition, &values].concat(),
            )
        }
    }
}

fn frame(details: &Details, uncompressed: usize, body: &[u8]) -> Result<FramedPage> {
    let put = |numbers: &[usize], out: &mut Vec<u8>| {
        numbers.iter().try_for_each(|&number| -> Result<()> {
            let number = i32::try_from(number).map_err(|_| invalid!("a page is over 2 GB"))?;
            put_next_i32_field(number, out);
            Ok(())
        })
    };
    let mut bytes = Vec::with_capacity(body.len() + 64);
    put(
        &[details.page_type as usize, uncompressed, body.len()],
        &mut bytes,
    )?;
    put_next_i32_field(crc32fast::hash(body) as i32, &mut bytes);
    // The fields for the types of pages follow the checksum, in the order of those types.
    bytes.push((details.page_type as u8 + 1) << 4 | STRUCT);
    put(details.numbers, &mut bytes)?;
    bytes.extend((details.is_compressed).map(|is| 1 << 4 | if is { TRUE } else { FALSE }));
    bytes.extend([STOP, STOP]);

    let uncompressed_size = bytes.len() + uncompressed;
    bytes.extend(body);
    Ok(FramedPage {
        bytes,
        uncompressed_size,
    })
}
