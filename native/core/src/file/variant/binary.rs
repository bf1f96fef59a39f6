//! Parquet's binary encoding of a variant's value.
//!
//! The `parquet-variant` crate either panics on a damaged value or validates all of it, and then
//! refuses values that Spark reads. These functions check only the bytes that they touch.

use std::cmp::Ordering;

use crate::error::corrupt;
use crate::{Error, Result};

/// The basic types, in the two low bits of a value's first byte.
const PRIMITIVE: u8 = 0;
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;
const MAX_SHORT_STRING: usize = 63;

/// The ids of the primitive types.
pub mod id {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT16: u8 = 4;
    pub const INT32: u8 = 5;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL8: u8 = 9;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const TIMESTAMP_NTZ: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const TIME: u8 = 17;
    pub const TIMESTAMP_NANOS_NTZ: u8 = 19;
    pub const UUID: u8 = 20;
}

pub fn malformed() -> Error {
    corrupt!("a variant is malformed")
}

/// The little-endian number of `width` bytes at `start`.
pub fn number(bytes: &[u8], start: usize, width: usize) -> Result<usize> {
    let digits = slice(bytes, start, width)?.iter().rev();
    Ok(digits.fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

pub fn slice(bytes: &[u8], start: usize, len: usize) -> Result<&[u8]> {
    bytes.get(start..start + len).ok_or_else(malformed)
}

/// The fewest bytes that hold `number`.
pub fn width_of(number: usize) -> usize {
    (number.max(1).ilog2() / 8 + 1) as usize
}

pub fn push_number(out: &mut Vec<u8>, number: usize, width: usize) {
    out.extend(number.to_le_bytes().into_iter().take(width));
}

/// The outermost level of a value.
pub enum Value<'a> {
    /// A type's id and the value's bytes, without a length. A short string has the id `STRING`.
    Primitive(u8, &'a [u8]),
    Object(Container<'a>),
    Array(Container<'a>),
}

impl<'a> Value<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self::with_size(bytes)?.0)
    }

    fn with_size(bytes: &'a [u8]) -> Result<(Self, usize)> {
        let header = *bytes.first().ok_or_else(malformed)?;
        let details = header >> 2;
        let (kind, start, len) = match header & 3 {
            PRIMITIVE => match details {
                id::BINARY | id::STRING => (details, 5, number(bytes, 1, 4)?),
                _ => (details, 1, fixed_size(details)?),
            },
            SHORT_STRING => (id::STRING, 1, details.into()),
            OBJECT => {
                let id_width = usize::from(details >> 2 & 3) + 1;
                let object = Container::parse(bytes, details & 16 != 0, id_width)?;
                return Ok((Self::Object(object), object.size));
            }
            _ => {
                let array = Container::parse(bytes, details & 4 != 0, 0)?;
                return Ok((Self::Array(array), array.size));
            }
        };
        let value = Self::Primitive(kind, slice(bytes, start, len)?);
        Ok((value, start + len))
    }
}

fn fixed_size(kind: u8) -> Result<usize> {
    Ok(match kind {
        id::NULL | id::TRUE | id::FALSE => 0,
        id::INT8 => 1,
        id::INT16 => 2,
        id::INT32 | id::DATE | id::FLOAT => 4,
        id::INT64 | id::DOUBLE | id::TIMESTAMP | id::TIMESTAMP_NTZ => 8,
        id::TIME..=id::TIMESTAMP_NANOS_NTZ => 8,
        id::DECIMAL4 => 5,
        id::DECIMAL8 => 9,
        id::DECIMAL16 => 17,
        id::UUID => 16,
        _ => return Err(corrupt!("a variant has a value of the unknown type {kind}")),
    })
}

/// An object's fields or an array's elements.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    pub len: usize,
    size: usize,
    ids: &'a [u8],
    id_width: usize,
    offsets: &'a [u8],
    offset_width: usize,
    data: &'a [u8],
}

impl<'a> Container<'a> {
    fn parse(bytes: &'a [u8], is_large: bool, id_width: usize) -> Result<Self> {
        let offset_width = usize::from(bytes[0] >> 2 & 3) + 1;
        let len_width = if is_large { 4 } else { 1 };
        let len = number(bytes, 1, len_width)?;
        let ids = slice(bytes, 1 + len_width, len * id_width)?;
        let offsets = slice(bytes, 1 + len_width + ids.len(), (len + 1) * offset_width)?;
        let start = 1 + len_width + ids.len() + offsets.len();
        let data_len = number(offsets, len * offset_width, offset_width)?;
        Ok(Self {
            len,
            size: start + data_len,
            ids,
            id_width,
            offsets,
            offset_width,
            data: slice(bytes, start, data_len)?,
        })
    }

    /// The place of an object field's name in the variant's metadata.
    pub fn id(&self, index: usize) -> Result<usize> {
        number(self.ids, index * self.id_width, self.id_width)
    }

    /// An object's values may be stored in any order, so only a value itself tells where it ends.
    pub fn value(&self, index: usize) -> Result<&'a [u8]> {
        let start = number(self.offsets, index * self.offset_width, self.offset_width)?;
        let rest = self.data.get(start..).ok_or_else(malformed)?;
        Ok(&rest[..Value::with_size(rest)?.1])
    }
}

pub fn push_primitive(out: &mut Vec<u8>, kind: u8, bytes: &[u8]) {
    match kind {
        id::STRING if bytes.len() <= MAX_SHORT_STRING => {
            out.push((bytes.len() as u8) << 2 | SHORT_STRING);
        }
        id::STRING | id::BINARY => {
            out.push(kind << 2);
            push_number(out, bytes.len(), 4);
        }
        _ => out.push(kind << 2),
    }
    out.extend_from_slice(bytes);
}

/// A field or an element whose value has been written. An element has no name and no id.
pub struct Member<'a> {
    pub name: &'a [u8],
    pub id: usize,
    pub offset: usize,
}

/// Turns the values of `members`, which fill `out` from `start` on, into an object or an array.
pub fn enclose(out: &mut Vec<u8>, start: usize, members: &[Member], is_object: bool) {
    let end = out.len();
    let is_large = members.len() > usize::from(u8::MAX);
    let offset_width = width_of(end - start);
    let id_width = match is_object {
        true => width_of(members.iter().map(|member| member.id).max().unwrap_or(0)),
        false => 0,
    };
    let (basic_type, widths) = match is_object {
        true => (OBJECT, usize::from(is_large) << 4 | (id_width - 1) << 2),
        false => (ARRAY, usize::from(is_large) << 2),
    };
    out.push(((widths | (offset_width - 1)) as u8) << 2 | basic_type);
    push_number(out, members.len(), if is_large { 4 } else { 1 });
    for member in members {
        push_number(out, member.id, id_width);
    }
    for offset in members.iter().map(|member| member.offset).chain([end]) {
        push_number(out, offset - start, offset_width);
    }
    let header_len = out.len() - end;
    out[start..].rotate_right(header_len);
}

/// Orders names as Java's strings are ordered, since Spark searches an object's fields that way.
/// UTF-16 puts the characters from U+E000 to U+FFFF after those that take four bytes in UTF-8.
pub fn compare_names(left: &[u8], right: &[u8]) -> Ordering {
    let rank = |&byte: &u8| match byte {
        0xEE | 0xEF => byte + 0x10,
        _ => byte,
    };
    left.iter().map(rank).cmp(right.iter().map(rank))
}
