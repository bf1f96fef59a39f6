//! Shows a batch as a plain Arrow `RecordBatch`, so that arrow-rs's kernels apply to it.
//!
//! The Arrow schema depends on the batch's schema alone. Dictionaries and constants are therefore
//! expanded. The layouts are those of Spark's own Arrow types, so bytes, shorts and offsets are
//! narrowed, and short decimals are widened. Every other buffer is shared.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions, make_array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field as ArrowField, Fields, Schema, TimeUnit};
use bytemuck::cast_slice;
use bytes::Bytes;

use super::Batch;
use crate::column::{Column, Flat, Values};
use crate::error::{internal, unsupported};
use crate::schema::{Field, Primitive, Type};
use crate::{Error, Fault, Result};

impl Batch {
    /// A view of the `picked` columns that keeps this batch alive. It is unsupported if a string is
    /// not UTF-8, which Spark allows and Arrow does not.
    pub fn to_record_batch(self: &Arc<Self>, picked: &[usize]) -> Result<RecordBatch> {
        let all = arrow_fields(&self.schema);
        let field = |&index: &usize| {
            all.get(index)
                .cloned()
                .ok_or_else(|| internal!("there is no column {index}"))
        };
        let fields = picked.iter().map(field).collect::<Result<Fields>>()?;
        let arrays = picked.iter().zip(&fields).map(|(&index, field)| {
            let column = SharedColumn {
                owner: Arc::clone(self) as _,
                path: vec![index],
            };
            let array = column.to_array(field.data_type()).map(make_array);
            array.map_err(|error| match error.fault {
                Fault::Unsupported(cause) => unsupported!("column {}: {cause}", field.name()),
                _ => error,
            })
        });
        let arrays = arrays.collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        RecordBatch::try_new_with_options(Schema::new(fields).into(), arrays, &options)
            .map_err(refused)
    }
}

fn refused(cause: ArrowError) -> Error {
    unsupported!("it is not valid in Arrow: {cause}")
}

/// Every field is nullable, since a required field still has a null wherever its parent is null.
fn arrow_fields(fields: &[Field]) -> Fields {
    let nullable = |field: &Field| ArrowField::new(&field.name, arrow_type(&field.kind), true);
    fields.iter().map(nullable).collect()
}

pub(super) fn arrow_type(kind: &Type) -> DataType {
    match kind {
        Type::Unknown => DataType::Null,
        Type::Primitive(primitive) => arrow_primitive(*primitive),
        Type::Struct(fields) => DataType::Struct(arrow_fields(fields)),
        Type::List(element) => DataType::new_list(arrow_type(&element.kind), true),
        Type::Map(parts) => {
            let key = ArrowField::new("key", arrow_type(&parts[0].kind), false);
            let value = ArrowField::new("value", arrow_type(&parts[1].kind), true);
            let entries = ArrowField::new_struct("entries", vec![key, value], false);
            DataType::Map(entries.into(), false)
        }
        Type::Variant => {
            let part = |name| ArrowField::new(name, DataType::Binary, true);
            DataType::Struct(vec![part("value"), part("metadata")].into())
        }
    }
}

fn arrow_primitive(kind: Primitive) -> DataType {
    match kind {
        Primitive::Boolean => DataType::Boolean,
        Primitive::Byte => DataType::Int8,
        Primitive::Short => DataType::Int16,
        Primitive::Int => DataType::Int32,
        Primitive::Long => DataType::Int64,
        Primitive::Float => DataType::Float32,
        Primitive::Double => DataType::Float64,
        Primitive::Date => DataType::Date32,
        Primitive::Time => DataType::Time64(TimeUnit::Microsecond),
        Primitive::TimestampNanos => DataType::Timestamp(TimeUnit::Nanosecond, None),
        Primitive::Timestamp { utc } => {
            DataType::Timestamp(TimeUnit::Microsecond, utc.then(|| "+00:00".into()))
        }
        // A scale is never above 38, so it fits.
        Primitive::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
        Primitive::String | Primitive::Uuid => DataType::Utf8,
        Primitive::Binary | Primitive::Fixed(_) => DataType::Binary,
    }
}

/// A column at any depth, with a reference that keeps its memory alive.
#[derive(Clone)]
struct SharedColumn {
    owner: Arc<dyn AsRef<[Column]> + Send + Sync>,
    /// The index of the top-level column, and then of the child at each level below it.
    path: Vec<usize>,
}

/// One buffer of a column, as an owner of bytes that Arrow can hold on to.
struct SharedBuffer {
    column: SharedColumn,
    select: fn(&Column) -> &[u8],
}

impl AsRef<[u8]> for SharedBuffer {
    fn as_ref(&self) -> &[u8] {
        (self.select)(self.column.get())
    }
}

impl SharedColumn {
    fn of(column: Column) -> Self {
        Self {
            owner: Arc::new([column]),
            path: vec![0],
        }
    }

    fn get(&self) -> &Column {
        let top = &(*self.owner).as_ref()[self.path[0]];
        self.path[1..]
            .iter()
            .fold(top, |column, &index| match &column.values {
                Values::Struct { fields, .. } => &fields[index],
                Values::List { elements, .. } => elements,
                _ => column,
            })
    }

    fn child(&self, index: usize) -> Self {
        Self {
            owner: Arc::clone(&self.owner),
            path: [&self.path[..], &[index]].concat(),
        }
    }

    fn share(&self, select: fn(&Column) -> &[u8]) -> Buffer {
        let column = self.clone();
        Bytes::from_owner(SharedBuffer { column, select }).into()
    }

    fn to_array(&self, kind: &DataType) -> Result<ArrayData> {
        let column = self.get();
        if let Some(expanded) = column.expanded() {
            return Self::of(expanded).to_array(kind);
        }
        let array = ArrayData::builder(kind.clone()).len(column.len());
        let array = match (&column.values, kind) {
            (Values::Null(len), _) => return Ok(ArrayData::new_null(kind, *len)),
            (Values::Flat(Flat::Int32(values)), DataType::Int8) => {
                array.add_buffer(values.iter().map(|&value| value as i8).collect())
            }
            (Values::Flat(Flat::Int32(values)), DataType::Int16) => {
                array.add_buffer(values.iter().map(|&value| value as i16).collect())
            }
            (Values::Flat(Flat::Int64(values)), DataType::Decimal128(..)) => {
                let wide: Vec<_> = values.iter().map(|&value| i128::from(value)).collect();
                array.add_buffer(wide.into())
            }
            (Values::Flat(Flat::Bytes(strings)), _) => array
                .add_buffer(narrowed(strings.offsets())?)
                .add_buffer(self.share(value_bytes)),
            (Values::Flat(_), _) => array.add_buffer(self.share(value_bytes)),
            (Values::Struct { .. }, DataType::Struct(fields)) => {
                let children = (fields.iter().enumerate())
                    .map(|(index, field)| self.child(index).to_array(field.data_type()));
                array.child_data(children.collect::<Result<_>>()?)
            }
            (Values::List { offsets, .. }, DataType::List(part) | DataType::Map(part, _)) => array
                .add_buffer(narrowed(offsets)?)
                .add_child_data(self.child(0).to_array(part.data_type())?),
            _ => return Err(internal!("a column's layout is not that of {kind}")),
        };
        let validity = column.validity.as_ref().map(|_| self.share(validity_bytes));
        array.null_bit_buffer(validity).build().map_err(refused)
    }
}

fn validity_bytes(column: &Column) -> &[u8] {
    (column.validity.as_ref()).map_or(&[], |validity| cast_slice(validity.words()))
}

fn narrowed(offsets: &[i64]) -> Result<Buffer> {
    if offsets.last().is_some_and(|&end| end > i32::MAX.into()) {
        return Err(unsupported!("a column of one batch has over 2 GB"));
    }
    Ok(Vec::from_iter(offsets.iter().map(|&offset| offset as i32)).into())
}

fn value_bytes(column: &Column) -> &[u8] {
    match &column.values {
        Values::Flat(Flat::Bits(bits)) => cast_slice(bits.words()),
        Values::Flat(Flat::Int32(values)) => cast_slice(values),
        Values::Flat(Flat::Int64(values)) => cast_slice(values),
        Values::Flat(Flat::Int128(values)) => cast_slice(values),
        Values::Flat(Flat::Bytes(strings)) => strings.data(),
        _ => &[],
    }
}
