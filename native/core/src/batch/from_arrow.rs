//! Copies another engine's Arrow arrays into a batch.
//!
//! Arrow leaves whatever lies below a null undefined. The copy has zeros, empty lists and null
//! fields there, as the batches that are built from Spark's rows have.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_schema::DataType;
use arrow_select::take::take;
use serac_kernels::{Mask, Strings};

use super::Batch;
use super::arrow::arrow_type;
use crate::Result;
use crate::column::{Column, ColumnSet, Flat, Values};
use crate::error::internal;
use crate::schema::{Primitive, Schema, Type};

impl Batch {
    /// Whether each array has the Arrow type that Spark gives its field, or is a dictionary of it.
    pub fn can_copy(schema: &Schema, arrays: &[ArrayRef]) -> bool {
        schema.len() == arrays.len()
            && (schema.iter().zip(arrays))
                .all(|(field, array)| is_alike(array.data_type(), &arrow_type(&field.kind)))
    }

    /// A copy of `arrays`, which must pass [`can_copy`](Self::can_copy).
    pub fn copy_of(schema: &Schema, arrays: &[ArrayRef]) -> Result<Self> {
        let columns =
            (schema.iter().zip(arrays)).map(|(field, array)| column(array, &field.kind, None));
        let data = ColumnSet {
            rows: arrays.first().map_or(0, Array::len),
            columns: columns.collect::<Result<_>>()?,
        };
        Self::new(Arc::clone(schema), data)
    }
}

/// Names, nullability and the name of a time zone do not affect the values.
fn is_alike(found: &DataType, expected: &DataType) -> bool {
    match (found, expected) {
        (DataType::Dictionary(_, values), _) => !values.is_nested() && is_alike(values, expected),
        (DataType::Timestamp(a, _), DataType::Timestamp(b, _)) => a == b,
        (DataType::List(a), DataType::List(b)) | (DataType::Map(a, _), DataType::Map(b, _)) => {
            is_alike(a.data_type(), b.data_type())
        }
        (DataType::Struct(a), DataType::Struct(b)) => {
            // The two parts of a variant have one type, so only their names show their order.
            let is_swapped = |a: &str, b: &str| a == "metadata" && b == "value";
            a.len() == b.len()
                && (a.iter().zip(b)).all(|(a, b)| {
                    is_alike(a.data_type(), b.data_type()) && !is_swapped(a.name(), b.name())
                })
        }
        _ => found == expected,
    }
}

/// `outer` has the nulls of the struct that `array` is a field of.
fn column(array: &ArrayRef, kind: &Type, outer: Option<&NullBuffer>) -> Result<Column> {
    if let Some(dictionary) = array.as_any_dictionary_opt() {
        let values = take(dictionary.values(), dictionary.keys(), None)
            .map_err(|cause| internal!("an Arrow dictionary is not valid: {cause}"))?;
        return column(&values, kind, outer);
    }
    let nulls = NullBuffer::union(outer, array.nulls()).filter(|nulls| nulls.null_count() > 0);
    let validity = nulls.as_ref().map(|nulls| mask(nulls.inner()));
    let values = match kind {
        Type::Unknown => return Ok(Values::Null(array.len()).into()),
        Type::Primitive(kind) => Values::Flat(flat(array, *kind, validity.as_ref())?),
        Type::Struct(fields) => structs(array, fields.iter().map(|f| &f.kind), nulls.as_ref())?,
        Type::Variant => structs(
            array,
            [&Type::Primitive(Primitive::Binary); 2],
            nulls.as_ref(),
        )?,
        Type::List(element) => {
            let list = array.as_list::<i32>();
            let elements = column(&spanned(list.values(), list.offsets()), &element.kind, None)?;
            lists(list.offsets(), elements, validity.as_ref())
        }
        Type::Map(parts) => {
            let map = array.as_map();
            let entries = spanned(map.entries(), map.offsets());
            let entries = structs(&entries, parts.iter().map(|part| &part.kind), None)?;
            lists(map.offsets(), entries.into(), validity.as_ref())
        }
    };
    Ok(Column { values, validity })
}

fn flat(array: &ArrayRef, kind: Primitive, validity: Option<&Mask>) -> Result<Flat> {
    fn widened<T: Copy + Into<i32>>(values: &[T]) -> Flat {
        Flat::Int32(values.iter().map(|&value| value.into()).collect())
    }
    let (data, len) = (array.to_data(), array.len());
    let mut values = match (kind, kind.width()) {
        (Primitive::Boolean, _) => Flat::Bits(mask(array.as_boolean().values())),
        (Primitive::Byte, _) => widened(&data.buffer::<i8>(0)[..len]),
        (Primitive::Short, _) => widened(&data.buffer::<i16>(0)[..len]),
        (Primitive::Decimal { .. }, _) => Flat::Int128(data.buffer(0)[..len].to_vec()),
        (_, Some(4)) => Flat::Int32(data.buffer(0)[..len].to_vec()),
        (_, Some(_)) => Flat::Int64(data.buffer(0)[..len].to_vec()),
        (_, None) => {
            let offsets = &data.buffer::<i32>(0)[..=len];
            let bytes = data.buffers()[1][offsets[0] as usize..offsets[len] as usize].to_vec();
            let strings = Strings::from_parts(from_zero(offsets), bytes);
            Flat::Bytes(strings.ok_or_else(|| internal!("Arrow strings are out of order"))?)
        }
    };
    if let Some(validity) = validity {
        values = values.compress(validity).spread(validity);
    }
    match values {
        Flat::Int128(wide) if kind.width() == Some(8) => {
            if wide.iter().any(|&value| i64::try_from(value).is_err()) {
                return Err(internal!(
                    "an Arrow decimal has too many digits for {kind:?}"
                ));
            }
            Ok(Flat::Int64(wide.iter().map(|&v| v as i64).collect()))
        }
        other => Ok(other),
    }
}

fn structs<'t>(
    array: &ArrayRef,
    kinds: impl IntoIterator<Item = &'t Type>,
    nulls: Option<&NullBuffer>,
) -> Result<Values> {
    let fields = (array.as_struct().columns().iter().zip(kinds))
        .map(|(field, kind)| column(field, kind, nulls));
    Ok(Values::Struct {
        len: array.len(),
        fields: fields.collect::<Result<_>>()?,
    })
}

fn lists(offsets: &[i32], mut elements: Column, validity: Option<&Mask>) -> Values {
    let mut offsets = from_zero(offsets);
    if let Some(validity) = validity {
        let mut kept = Mask::filled(elements.len(), false);
        let mut start = 0;
        for row in 0..validity.len() {
            let end = offsets[row + 1];
            offsets[row + 1] = offsets[row];
            if validity.get(row) {
                kept.fill(start as usize..end as usize, true);
                offsets[row + 1] += end - start;
            }
            start = end;
        }
        if !kept.all() {
            elements = elements.compress(&kept);
        }
    }
    Values::List {
        offsets,
        elements: Box::new(elements),
    }
}

/// The elements of the lists at `offsets`, which may be a slice of many more lists.
fn spanned(elements: &dyn Array, offsets: &[i32]) -> ArrayRef {
    let (start, end) = (offsets[0], offsets[offsets.len() - 1]);
    elements.slice(start as usize, (end - start) as usize)
}

fn from_zero(offsets: &[i32]) -> Vec<i64> {
    (offsets.iter().map(|&end| i64::from(end - offsets[0]))).collect()
}

fn mask(bits: &BooleanBuffer) -> Mask {
    Mask::from_bytes(bits.values(), bits.offset(), bits.len())
}
