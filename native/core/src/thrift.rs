//! A minimal reader and writer of Thrift's compact protocol, for what the `parquet` crate does not
//! provide.

use bytes::Buf;

const MAX_DEPTH: usize = 64;

// The codes of the types.
pub const STOP: u8 = 0;
pub const TRUE: u8 = 1;
pub const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub const I32: u8 = 5;
pub const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
pub const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub const STRUCT: u8 = 12;

/// Advances `bytes` to the value of the struct's field that has id `wanted` and type `wanted_kind`.
pub fn find_field(bytes: &mut &[u8], wanted: i64, wanted_kind: u8) -> Option<()> {
    let mut id = 0;
    loop {
        let kind = field_header(bytes, &mut id)?;
        match kind {
            STOP => return None,
            _ if id == wanted && kind == wanted_kind => return Some(()),
            _ => skip(bytes, kind, 0)?,
        }
    }
}

/// Calls `visit` with the id and type of each field of a struct. `visit` must consume the field's
/// value, by reading it or by calling [`skip`].
pub fn for_each_field(
    bytes: &mut &[u8],
    mut visit: impl FnMut(&mut &[u8], i64, u8) -> Option<()>,
) -> Option<()> {
    let mut id = 0;
    loop {
        match field_header(bytes, &mut id)? {
            STOP => return Some(()),
            kind => visit(bytes, id, kind)?,
        }
    }
}

/// The next field's type, or `STOP` at the end of its struct.
fn field_header(bytes: &mut &[u8], id: &mut i64) -> Option<u8> {
    let header = bytes.try_get_u8().ok()?;
    match header >> 4 {
        _ if header & 15 == 0 => {}
        0 => *id = zigzag(bytes)?,
        step => *id = id.checked_add(step.into())?,
    }
    Some(header & 15)
}

pub fn list_header(bytes: &mut &[u8]) -> Option<(u64, u8)> {
    let header = bytes.try_get_u8().ok()?;
    let len = if header >> 4 == 15 {
        varint(bytes)?
    } else {
        (header >> 4).into()
    };
    Some((len, header & 15))
}

/// In a list or a map, a boolean takes a byte of its own.
fn skip_element(bytes: &mut &[u8], kind: u8, depth: usize) -> Option<()> {
    skip(bytes, kind.max(BYTE), depth)
}

pub fn skip(bytes: &mut &[u8], kind: u8, depth: usize) -> Option<()> {
    let len = match kind {
        _ if depth > MAX_DEPTH => return None,
        // A boolean field's value is stored in its header, so there is nothing to skip.
        TRUE | FALSE => 0,
        BYTE => 1,
        I16 | I32 | I64 => varint(bytes).map(|_| 0)?,
        DOUBLE => 8,
        BINARY => usize::try_from(varint(bytes)?).ok()?,
        LIST | SET => {
            let (len, element) = list_header(bytes)?;
            (0..len)
                .try_for_each(|_| skip_element(bytes, element, depth + 1))
                .map(|()| 0)?
        }
        MAP => match varint(bytes)? {
            0 => 0,
            len => {
                let kinds = bytes.try_get_u8().ok()?;
                let mut skip_part = |kind: u8| skip_element(bytes, kind, depth + 1);
                (0..len)
                    .try_for_each(|_| skip_part(kinds >> 4).and_then(|()| skip_part(kinds & 15)))
                    .map(|()| 0)?
            }
        },
        STRUCT => loop {
            match field_header(bytes, &mut 0)? {
                STOP => break 0,
                field => skip(bytes, field, depth + 1)?,
            }
        },
        _ => return None,
    };
    bytes.split_off(..len).map(drop)
}

pub fn zigzag(bytes: &mut &[u8]) -> Option<i64> {
    varint(bytes).map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
}

pub fn varints<const N: usize>(bytes: &mut &[u8]) -> Option<[u64; N]> {
    let mut values = [0; N];
    for value in &mut values {
        *value = varint(bytes)?;
    }
    Some(values)
}

/// An unsigned number in groups of 7 bits, the lowest first.
#[inline]
pub fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.try_get_u8().ok()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

pub fn put_varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Writes an `i32` field whose id is one more than the previous field's.
pub fn put_next_i32_field(value: i32, out: &mut Vec<u8>) {
    out.push(1 << 4 | I32);
    put_varint((((value << 1) ^ (value >> 31)) as u32).into(), out);
}
