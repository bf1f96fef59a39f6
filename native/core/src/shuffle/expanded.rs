//! Columns with a value of their own for each row.
//!
//! Rows from different batches share no dictionary or constant. Once expanded, all columns of one
//! type have the same [`Shape`], so their rows can be mixed.

use serac_kernels::{Mask, Strings};

use crate::Result;
use crate::column::{Column, Flat, Values};
use crate::error::internal;
use crate::schema::{Field, Primitive, Type};

/// The layout of an expanded column.
pub enum Shape {
    Null,
    Flat(Primitive),
    Struct(Vec<Shape>),
    List(Box<Shape>),
}

/// A row among several columns of one shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub source: u32,
    pub row: u32,
}

impl Shape {
    pub fn of_each(fields: &[Field]) -> Vec<Self> {
        fields.iter().map(|field| Self::of(&field.kind)).collect()
    }

    fn of(kind: &Type) -> Self {
        match kind {
            Type::Unknown => Self::Null,
            Type::Primitive(kind) => Self::Flat(*kind),
            Type::Struct(fields) => Self::Struct(Self::of_each(fields)),
            Type::Variant => Self::Struct([Primitive::Binary; 2].map(Self::Flat).into()),
            Type::List(element) => Self::List(Self::of(&element.kind).into()),
            Type::Map(parts) => Self::List(Self::Struct(Self::of_each(&parts[..])).into()),
        }
    }

    /// Gives `column` this shape.
    pub fn expand(&self, column: Column) -> Result<Column> {
        let len = column.len();
        let column = column.expanded().unwrap_or(column);
        let values = match (self, column.values) {
            (Self::Null, _) | (_, Values::Null(_)) => return Ok(self.nulls(len)),
            (Self::Flat(_), flat @ Values::Flat(_)) => flat,
            (Self::Struct(shapes), Values::Struct { fields, .. }) => {
                let fields = shapes.iter().zip(fields);
                let fields = fields.map(|(shape, field)| shape.expand(field));
                let fields = fields.collect::<Result<_>>()?;
                Values::Struct { len, fields }
            }
            (Self::List(shape), Values::List { offsets, elements }) => {
                let elements = shape.expand(*elements)?.into();
                Values::List { offsets, elements }
            }
            _ => return Err(misshapen()),
        };
        let validity = column.validity.filter(|valid| !valid.all());
        Ok(Column { values, validity })
    }

    fn nulls(&self, len: usize) -> Column {
        let values = match self {
            Self::Null => return Values::Null(len).into(),
            Self::Flat(kind) => Values::Flat(match kind.width() {
                Some(16) => Flat::Int128(vec![0; len]),
                None if kind.is_bytes() => Flat::Bytes((0..len).map(|_| b"").collect()),
                _ => Flat::of_longs(vec![0; len], *kind),
            }),
            Self::Struct(shapes) => Values::Struct {
                len,
                fields: shapes.iter().map(|shape| shape.nulls(len)).collect(),
            },
            Self::List(shape) => Values::List {
                offsets: vec![0; len + 1],
                elements: shape.nulls(0).into(),
            },
        };
        let validity = Some(Mask::filled(len, false));
        Column { values, validity }
    }

    /// The bytes that a row takes once expanded, apart from its strings and list elements.
    fn fixed_size(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Flat(Primitive::Boolean) => 1,
            Self::Flat(kind) => kind.width().unwrap_or(size_of::<i64>()),
            Self::Struct(shapes) => shapes.iter().map(Self::fixed_size).sum(),
            Self::List(_) => size_of::<i64>(),
        }
    }

    fn add_variable_sizes(&self, column: &Column, sizes: &mut [usize]) {
        let rows = sizes.iter_mut();
        match (self, &column.values) {
            (_, Values::Flat(Flat::Bytes(strings))) => {
                rows.zip(strings.iter())
                    .for_each(|(size, value)| *size += value.len());
            }
            (_, Values::Dictionary { keys, entries }) => {
                let Flat::Bytes(strings) = &**entries else {
                    return;
                };
                for (row, (size, &key)) in rows.zip(keys).enumerate() {
                    if column.validity.as_ref().is_none_or(|valid| valid.get(row)) {
                        *size += strings.get(key as usize).len();
                    }
                }
            }
            (_, Values::Constant { value, .. }) => {
                let mut each = [0];
                self.add_variable_sizes(value, &mut each);
                rows.for_each(|size| *size += each[0]);
            }
            (Self::Struct(shapes), Values::Struct { fields, .. }) => {
                for (shape, field) in shapes.iter().zip(fields) {
                    shape.add_variable_sizes(field, sizes);
                }
            }
            (Self::List(shape), Values::List { offsets, elements }) => {
                let each = row_sizes([(&**shape, &**elements)], elements.len());
                for (size, span) in rows.zip(offsets.windows(2)) {
                    let row = &each[span[0] as usize..span[1] as usize];
                    *size += row.iter().sum::<usize>();
                }
            }
            _ => {}
        }
    }
}

/// The bytes that each row takes once expanded. The mean would not do, since a few rows may hold
/// nearly all of a column's bytes, and a sort may bring them together.
pub fn row_sizes<'a>(
    columns: impl IntoIterator<Item = (&'a Shape, &'a Column), IntoIter: Clone>,
    rows: usize,
) -> Vec<usize> {
    let columns = columns.into_iter();
    let fixed = columns.clone().map(|(shape, _)| shape.fixed_size());
    let mut sizes = vec![fixed.sum(); rows];
    columns.for_each(|(shape, column)| shape.add_variable_sizes(column, &mut sizes));
    sizes
}

/// The rows at `places` of the first `width` columns of `sources`, which must not be empty.
pub fn interleave(sources: &[&[Column]], width: usize, places: &[Place]) -> Result<Vec<Column>> {
    let column = |index: usize| {
        let parts: Vec<_> = sources.iter().map(|columns| &columns[index]).collect();
        interleave_column(&parts, places)
    };
    (0..width).map(column).collect()
}

fn interleave_column(sources: &[&Column], places: &[Place]) -> Result<Column> {
    /// Binds the same part of every source, which fails if their shapes differ.
    macro_rules! parts {
        ($values:pat => $part:expr) => {{
            let parts = sources.iter().map(|source| match &source.values {
                $values => Ok($part),
                _ => Err(misshapen()),
            });
            parts.collect::<Result<Vec<_>>>()?
        }};
    }
    macro_rules! numbers {
        ($layout:path) => {{
            let parts = parts!(Values::Flat($layout(values)) => &values[..]);
            let value = |at: &Place| parts[at.source as usize][at.row as usize];
            Values::Flat($layout(places.iter().map(value).collect()))
        }};
    }
    let len = places.len();
    let values = match &sources[0].values {
        Values::Null(_) => Values::Null(len),
        Values::Flat(Flat::Int32(_)) => numbers!(Flat::Int32),
        Values::Flat(Flat::Int64(_)) => numbers!(Flat::Int64),
        Values::Flat(Flat::Int128(_)) => numbers!(Flat::Int128),
        Values::Flat(Flat::Bits(_)) => {
            let parts = parts!(Values::Flat(Flat::Bits(bits)) => bits);
            let bit = |at: Place| parts[at.source as usize].get(at.row as usize);
            Values::Flat(Flat::Bits(Mask::from_values(places, bit)))
        }
        Values::Flat(Flat::Bytes(_)) => {
            let parts = parts!(Values::Flat(Flat::Bytes(strings)) => strings);
            Values::Flat(Flat::Bytes(interleave_strings(&parts, places)))
        }
        Values::Struct { fields, .. } => {
            let parts = parts!(Values::Struct { fields, .. } => &fields[..]);
            let fields = interleave(&parts, fields.len(), places)?;
            Values::Struct { len, fields }
        }
        Values::List { .. } => {
            let parts = parts!(Values::List { offsets, .. } => offsets);
            let (mut offsets, mut inner) = (vec![0], Vec::new());
            for &Place { source, row } in places {
                let span = &parts[source as usize][row as usize..];
                inner.extend((span[0] as u32..span[1] as u32).map(|row| Place { source, row }));
                offsets.push(inner.len() as i64);
            }
            let parts = parts!(Values::List { elements, .. } => &**elements);
            let elements = interleave_column(&parts, &inner)?.into();
            Values::List { offsets, elements }
        }
        Values::Dictionary { .. } | Values::Constant { .. } => return Err(misshapen()),
    };
    let is_valid = |at: Place| {
        let validity = sources[at.source as usize].validity.as_ref();
        validity.is_none_or(|valid| valid.get(at.row as usize))
    };
    let has_nulls = sources.iter().any(|source| source.validity.is_some());
    let validity = has_nulls.then(|| Mask::from_values(places, is_valid));
    Ok(Column { values, validity })
}

fn interleave_strings(sources: &[&Strings], places: &[Place]) -> Strings {
    // The spans are fetched in a loop of their own, whose cache misses overlap.
    let span = |at: &Place| {
        let offsets = &sources[at.source as usize].offsets()[at.row as usize..];
        offsets[0] as usize..offsets[1] as usize
    };
    let spans: Vec<_> = places.iter().map(span).collect();
    let mut strings = Strings::with_capacity(spans.len(), spans.iter().map(|s| s.len()).sum());
    for (at, span) in places.iter().zip(spans) {
        strings.push_from(sources[at.source as usize].data(), span);
    }
    strings
}

pub fn misshapen() -> crate::Error {
    internal!("a column does not have the shape of its type")
}
