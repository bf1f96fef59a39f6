//! Computes the keys of rows, to hash them or to compare them as Spark does.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Decimal128Array, Float32Array, Float64Array, Int32Array, Int64Array,
    LargeBinaryArray,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::SortOptions;
use bytemuck::cast_vec;
use serac_kernels::Mask;

use super::expanded::{Shape, misshapen, row_sizes};
use super::spark_hash;
use crate::Result;
use crate::batch::Batch;
use crate::column::{Column, Flat, Leaf, Values};
use crate::error::{internal, unsupported};
use crate::schema::{Primitive, Schema, Type};
use crate::spec::{KeyedSpec, RowKey, Transform};
use crate::write::check_schema;

/// A key's column is copied up to this many times: to expand it, to transform it, for Arrow, and
/// to encode it.
const KEY_COPIES: usize = 5;
/// What a row needs beside those copies, such as its hash and the offset of its encoded key.
const BYTES_PER_ROW: usize = 32;

/// A checked [`KeyedSpec`].
pub struct Keys {
    pub fields: Schema,
    pub shapes: Vec<Shape>,
    pub kept: usize,
    keys: Vec<(RowKey, Primitive)>,
}

/// The value of one key for each row. Equal floats have equal bits.
struct KeyValues {
    values: Flat,
    kind: Primitive,
    validity: Option<Mask>,
}

impl Keys {
    /// Fails as unsupported if a key's column is not of a type that its transform takes.
    pub fn new(spec: KeyedSpec) -> Result<Self> {
        let KeyedSpec { fields, kept, keys } = spec;
        if kept > fields.len() || keys.is_empty() {
            return Err(internal!("rows have no keys, or too few columns"));
        }
        let typed = |key: RowKey| match fields.get(key.column).map(|field| &field.kind) {
            Some(&Type::Primitive(kind)) => key.transform.result_type(kind).map(|_| (key, kind)),
            _ => Err(unsupported!("a key is not a primitive column")),
        };
        Ok(Self {
            keys: keys.into_iter().map(typed).collect::<Result<_>>()?,
            shapes: Shape::of_each(&fields),
            fields,
            kept,
        })
    }

    /// The `picked` columns of `batch`, which must have the types of the spec's fields.
    pub fn pick<'a>(&self, batch: &'a Batch, picked: &[usize]) -> Result<Vec<&'a Column>> {
        check_schema(&batch.schema, picked, &self.fields)?;
        Ok(picked.iter().map(|&index| &batch.columns[index]).collect())
    }

    /// The bytes that each row of the first `width` columns takes once expanded.
    pub fn row_sizes(&self, columns: &[&Column], width: usize) -> Vec<usize> {
        let shaped = self.shapes.iter().zip(columns.iter().copied());
        row_sizes(shaped.take(width), columns[0].len())
    }

    /// Copies and expands `rows` of the first `width` columns.
    pub fn take(&self, columns: &[&Column], width: usize, rows: &[u32]) -> Result<Vec<Column>> {
        let shaped = self.shapes.iter().zip(columns).take(width);
        let taken = shaped.map(|(shape, column)| shape.expand(column.take(rows)));
        taken.collect()
    }

    /// The most memory that hashing or encoding the keys takes.
    pub fn memory_for(&self, columns: &[&Column]) -> usize {
        let rows = columns[0].len();
        let size = |(key, _): &(RowKey, _)| columns[key.column].expanded_size().max(rows * 8);
        KEY_COPIES * self.keys.iter().map(size).sum::<usize>() + rows * BYTES_PER_ROW
    }

    pub fn hashes(&self, columns: &[&Column]) -> Result<Vec<u32>> {
        let mut hashes = vec![spark_hash::SEED; columns[0].len()];
        for &(key, kind) in &self.keys {
            let key = KeyValues::of(key, kind, columns)?;
            match &key.validity {
                Some(valid) => spark_hash::mix_in(&key.values, valid.ones(), &mut hashes),
                None => spark_hash::mix_in(&key.values, 0..hashes.len(), &mut hashes),
            }
        }
        Ok(hashes)
    }

    /// Each row's keys as bytes that compare in the spec's order. No row's bytes are a prefix of
    /// another's.
    pub fn encode(&self, columns: &[&Column]) -> Result<Rows> {
        let (mut arrays, mut fields) = (Vec::new(), Vec::new());
        for &(key, kind) in &self.keys {
            let array = KeyValues::of(key, kind, columns)?.into_arrow();
            let options = SortOptions::new(key.descending, key.nulls_first);
            let data_type = array.data_type().clone();
            fields.push(SortField::new_with_options(data_type, options));
            arrays.push(array);
        }
        let encoded = RowConverter::new(fields).and_then(|rows| rows.convert_columns(&arrays));
        encoded.map_err(|cause| internal!("keys cannot be encoded: {cause}"))
    }
}

impl KeyValues {
    fn of(key: RowKey, source: Primitive, columns: &[&Column]) -> Result<Self> {
        let mut column = Shape::Flat(source).expand(columns[key.column].clone())?;
        // Iceberg's identity would replace invalid UTF-8, but Spark compares the bytes as they are.
        if key.transform != Transform::Identity {
            let leaf = Leaf::at(std::slice::from_ref(&column), &[0])?;
            let values = key.transform.apply(&leaf, source)?;
            column.values = Values::Flat(values.ok_or_else(misshapen)?);
        }
        let (Values::Flat(mut values), validity) = (column.values, column.validity) else {
            return Err(misshapen());
        };
        let kind = key.transform.result_type(source)?;
        macro_rules! normalize {
            ($bits:expr, $float:ty) => {
                for value in bytemuck::cast_slice_mut::<_, $float>($bits) {
                    // Adding zero turns a negative zero into a positive one.
                    *value = if value.is_nan() {
                        <$float>::NAN
                    } else {
                        *value + 0.0
                    };
                }
            };
        }
        match (&mut values, kind) {
            (Flat::Int32(bits), Primitive::Float) => normalize!(bits, f32),
            (Flat::Int64(bits), Primitive::Double) => normalize!(bits, f64),
            _ => {}
        }
        Ok(Self {
            values,
            kind,
            validity,
        })
    }

    fn into_arrow(self) -> ArrayRef {
        let bits = |mask: Mask| BooleanBuffer::new(mask.words().to_vec().into(), 0, mask.len());
        let nulls = self.validity.map(bits).map(NullBuffer::new);
        match (self.values, self.kind) {
            (Flat::Bits(values), _) => Arc::new(BooleanArray::new(bits(values), nulls)),
            (Flat::Int32(values), Primitive::Float) => {
                Arc::new(Float32Array::new(cast_vec(values).into(), nulls))
            }
            (Flat::Int64(values), Primitive::Double) => {
                Arc::new(Float64Array::new(cast_vec(values).into(), nulls))
            }
            (Flat::Int32(values), _) => Arc::new(Int32Array::new(values.into(), nulls)),
            (Flat::Int64(values), _) => Arc::new(Int64Array::new(values.into(), nulls)),
            (Flat::Int128(values), _) => Arc::new(Decimal128Array::new(values.into(), nulls)),
            (Flat::Bytes(strings), _) => {
                let offsets = OffsetBuffer::new(strings.offsets().to_vec().into());
                let data = Buffer::from(strings.data());
                Arc::new(LargeBinaryArray::new(offsets, data, nulls))
            }
        }
    }
}
