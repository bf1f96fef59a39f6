//! Finds a value in a variant's decoded columns, and puts it together in the binary encoding.

use serac_kernels::Mask;

use super::binary::{self, Member, Value, id, malformed};
use super::keys::Keys;
use crate::Result;
use crate::column::{Column, Flat, Leaf, LeafValues, Values};
use crate::error::{corrupt, internal};
use crate::schema::{Host, MAX_INT_DIGITS, MAX_LONG_DIGITS, Primitive};
use crate::spec::PathStep;

/// The type of a group's `typed_value`, as far as it is read.
pub enum Shredding {
    None,
    Scalar(Primitive),
    /// The fields are in the order of [`binary::compare_names`].
    Object(Vec<ShreddedField>),
    Array(Box<Shredding>),
}

pub struct ShreddedField {
    pub name: String,
    /// The field's number among all of the variant's shredded fields.
    pub index: usize,
    pub shredding: Shredding,
}

/// The columns that store a whole variant, an object's field or an array's elements. A row is in
/// `typed` if it has that type, and otherwise in `value`. An object may be partly in each.
pub struct Group<'a> {
    value: Leaf<'a>,
    typed: Typed<'a>,
    is_typed: Option<&'a Mask>,
}

enum Typed<'a> {
    None,
    Scalar(Primitive, Leaf<'a>),
    Object(Vec<(&'a ShreddedField, Group<'a>)>),
    Array(&'a [i64], Box<Group<'a>>),
}

impl<'a> Group<'a> {
    /// `stored` is a struct whose first two fields are the value and the typed value.
    pub fn new(stored: &'a Column, shredding: &'a Shredding) -> Result<Self> {
        let Values::Struct { fields: parts, .. } = &stored.values else {
            return Err(internal!("a variant's group is not a struct"));
        };
        let typed = match (shredding, &parts[1].values) {
            (Shredding::None, _) | (_, Values::Null(_)) => Typed::None,
            (Shredding::Scalar(kind), _) => Typed::Scalar(*kind, Leaf::at(parts, &[1])?),
            (Shredding::Object(names), Values::Struct { fields, .. }) => {
                let groups = (names.iter().zip(fields))
                    .map(|(name, field)| Ok((name, Self::new(field, &name.shredding)?)));
                Typed::Object(groups.collect::<Result<_>>()?)
            }
            (Shredding::Array(element), Values::List { offsets, elements }) => {
                Typed::Array(offsets, Box::new(Self::new(elements, element)?))
            }
            _ => return Err(internal!("a variant's typed value has the wrong shape")),
        };
        Ok(Self {
            value: Leaf::at(parts, &[0])?,
            typed,
            is_typed: parts[1].validity.as_ref(),
        })
    }

    fn typed_at(&self, row: usize) -> &Typed<'a> {
        match self.is_typed.is_none_or(|rows| rows.get(row)) {
            true => &self.typed,
            false => &Typed::None,
        }
    }

    fn is_missing(&self, row: usize) -> bool {
        matches!(self.typed_at(row), Typed::None) && entry(&self.value, row).is_none()
    }
}

/// The values that hold a leaf's row and its index in them, unless it is null.
fn entry<'a>(leaf: &Leaf<'a>, row: usize) -> Option<(&'a Flat, usize)> {
    match leaf.values {
        _ if leaf.validity.as_ref().is_some_and(|rows| !rows.get(row)) => None,
        LeafValues::Null => None,
        LeafValues::Flat(flat) => Some((flat, row)),
        LeafValues::Dictionary(keys, entries) => Some((entries, keys[row] as usize)),
        LeafValues::Constant(value) => Some((value, 0)),
    }
}

pub fn bytes<'a>(leaf: &Leaf<'a>, row: usize) -> Option<&'a [u8]> {
    match entry(leaf, row)? {
        (Flat::Bytes(strings), index) => Some(strings.get(index)),
        _ => None,
    }
}

/// Puts values together, one at a time.
pub struct Rebuilder<'a> {
    /// Spark's reader and Iceberg's differ in the widths of numbers, and in what they refuse.
    is_iceberg: bool,
    out: Vec<u8>,
    /// The members of the objects and arrays that are being written, innermost last.
    members: Vec<Member<'a>>,
}

impl<'a> Rebuilder<'a> {
    pub fn new(host: Host) -> Self {
        Self {
            is_iceberg: host == Host::Iceberg,
            out: Vec::new(),
            members: Vec::new(),
        }
    }

    /// The value at `path` in a row of `group`, if it has one.
    pub fn value_at(
        &mut self,
        group: &Group<'a>,
        row: usize,
        path: &[PathStep],
        keys: &mut Keys<'a>,
    ) -> Result<Option<&[u8]>> {
        let Some((step, rest)) = path.split_first() else {
            self.out.clear();
            self.write(group, row, keys)?;
            return Ok(Some(&self.out));
        };
        match (step, group.typed_at(row)) {
            (PathStep::Key(key), Typed::Object(fields)) => {
                match fields.iter().find(|(field, _)| field.name == *key) {
                    Some((_, field)) if field.is_missing(row) => return Ok(None),
                    Some((_, field)) => return self.value_at(field, row, rest, keys),
                    None => {}
                }
            }
            (&PathStep::Index(index), Typed::Array(offsets, elements)) => {
                return match (offsets[row] as usize..offsets[row + 1] as usize).nth(index) {
                    Some(element) => self.value_at(elements, element, rest, keys),
                    None => Ok(None),
                };
            }
            _ => {}
        }
        bytes(&group.value, row).map_or(Ok(None), |value| descend(value, path, keys))
    }

    fn write(&mut self, group: &Group<'a>, row: usize, keys: &mut Keys<'a>) -> Result<()> {
        let value = bytes(&group.value, row);
        let (start, first_member) = (self.out.len(), self.members.len());
        match (group.typed_at(row), value) {
            (Typed::None, Some(value)) => self.out.extend_from_slice(value),
            (Typed::None, None) if self.is_iceberg => self.push(id::NULL, &[]),
            (Typed::None, None) => return Err(malformed()),
            (Typed::Scalar(..) | Typed::Array(..), Some(_)) if self.is_iceberg => {
                return Err(corrupt!("a variant has both a value and a typed value"));
            }
            (Typed::Scalar(kind, leaf), _) => {
                let (values, index) = entry(leaf, row).ok_or_else(malformed)?;
                self.write_scalar(*kind, values, index);
            }
            (Typed::Array(offsets, elements), _) => {
                for element in offsets[row] as usize..offsets[row + 1] as usize {
                    self.begin_member(&[], 0);
                    self.write(elements, element, keys)?;
                }
                binary::enclose(&mut self.out, start, &self.members[first_member..], false);
            }
            (Typed::Object(fields), rest) => {
                for (field, group) in fields.iter().filter(|(_, group)| !group.is_missing(row)) {
                    let name = field.name.as_bytes();
                    self.begin_member(name, keys.id_of_field(field.index, name)?);
                    self.write(group, row, keys)?;
                }
                if let Some(rest) = rest {
                    self.write_other_fields(rest, fields, keys)?;
                    self.members[first_member..]
                        .sort_by(|left, right| binary::compare_names(left.name, right.name));
                }
                binary::enclose(&mut self.out, start, &self.members[first_member..], true);
            }
        }
        self.members.truncate(first_member);
        Ok(())
    }

    /// Writes the fields of `object`, which holds those of an object that are not `shredded`.
    fn write_other_fields(
        &mut self,
        object: &[u8],
        shredded: &[(&ShreddedField, Group)],
        keys: &Keys<'a>,
    ) -> Result<()> {
        let Value::Object(object) = Value::parse(object)? else {
            return Err(corrupt!("a variant has fields, but is not an object"));
        };
        for index in 0..object.len {
            let id = object.id(index)?;
            let name = keys.name(id)?;
            let twin = shredded
                .binary_search_by(|(field, _)| binary::compare_names(field.name.as_bytes(), name));
            if twin.is_err() {
                self.begin_member(name, id);
                self.out.extend_from_slice(object.value(index)?);
            } else if !self.is_iceberg {
                return Err(corrupt!("a variant stores a field twice"));
            }
        }
        Ok(())
    }

    fn begin_member(&mut self, name: &'a [u8], id: usize) {
        let offset = self.out.len();
        self.members.push(Member { name, id, offset });
    }

    fn write_scalar(&mut self, kind: Primitive, values: &Flat, index: usize) {
        let number = match values {
            Flat::Bits(bits) => {
                return self.push(if bits.get(index) { id::TRUE } else { id::FALSE }, &[]);
            }
            Flat::Bytes(strings) if kind == Primitive::String => {
                return self.push(id::STRING, strings.get(index));
            }
            Flat::Bytes(strings) => return self.push(id::BINARY, strings.get(index)),
            Flat::Int32(values) => i128::from(values[index]),
            Flat::Int64(values) => i128::from(values[index]),
            Flat::Int128(values) => values[index],
        };
        let (type_id, width) = match kind {
            Primitive::Float => (id::FLOAT, 4),
            Primitive::Double => (id::DOUBLE, 8),
            Primitive::Date => (id::DATE, 4),
            Primitive::Timestamp { utc: true } => (id::TIMESTAMP, 8),
            Primitive::Timestamp { utc: false } => (id::TIMESTAMP_NTZ, 8),
            Primitive::Decimal { precision, scale } => {
                return self.write_decimal(number, precision, scale as u8);
            }
            // Spark gives an integer the least width that holds it, and Iceberg its column's.
            _ if !self.is_iceberg && i8::try_from(number).is_ok() => (id::INT8, 1),
            _ if !self.is_iceberg && i16::try_from(number).is_ok() => (id::INT16, 2),
            _ if !self.is_iceberg && i32::try_from(number).is_ok() => (id::INT32, 4),
            Primitive::Byte => (id::INT8, 1),
            Primitive::Short => (id::INT16, 2),
            Primitive::Int => (id::INT32, 4),
            _ => (id::INT64, 8),
        };
        self.push(type_id, &number.to_le_bytes()[..width]);
    }

    fn write_decimal(&mut self, unscaled: i128, precision: u8, scale: u8) {
        let digits = match self.is_iceberg {
            true => precision,
            false => scale.max(unscaled.unsigned_abs().max(1).ilog10() as u8 + 1),
        };
        let (type_id, width) = match digits {
            ..=MAX_INT_DIGITS => (id::DECIMAL4, 4),
            _ if digits <= MAX_LONG_DIGITS => (id::DECIMAL8, 8),
            _ => (id::DECIMAL16, 16),
        };
        self.push(type_id, &[scale]);
        (self.out).extend_from_slice(&unscaled.to_le_bytes()[..width]);
    }

    fn push(&mut self, type_id: u8, bytes: &[u8]) {
        binary::push_primitive(&mut self.out, type_id, bytes);
    }
}

/// The value at `path` within the encoded `value`, if there is one.
fn descend<'v>(mut value: &'v [u8], path: &[PathStep], keys: &Keys) -> Result<Option<&'v [u8]>> {
    'steps: for step in path {
        match (step, Value::parse(value)?) {
            // Writers disagree on the order of fields, so a binary search could miss one.
            (PathStep::Key(key), Value::Object(object)) => {
                for index in 0..object.len {
                    if keys.name(object.id(index)?)? == key.as_bytes() {
                        value = object.value(index)?;
                        continue 'steps;
                    }
                }
                return Ok(None);
            }
            (&PathStep::Index(index), Value::Array(array)) if index < array.len => {
                value = array.value(index)?;
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(value))
}
