//! Lends a batch to Java through the Arrow C data interface, without copying it.
//!
//! No `ArrowSchema` goes with it: Java knows the types, and tells the layouts apart by their
//! buffers, children and dictionary.

use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_data::ffi::FFI_ArrowArray;
use arrow_data::{ArrayData, ArrayDataBuilder};
use arrow_schema::{DataType, Field, FieldRef};
use bytemuck::Pod;
use serac_core::batch::Batch;
use serac_core::column::{Column, Flat, Values};

/// Exports `batch` as an Arrow array of structs, which keeps the batch alive until it is released.
pub fn export(batch: &Arc<Batch>) -> FFI_ArrowArray {
    let owner = Arc::clone(batch) as Owner;
    let rows = Lender { owner: &owner }.fields(&batch.columns);
    FFI_ArrowArray::new(&build(rows.len(batch.rows)))
}

/// The owner of the memory that exported buffers point into.
type Owner = Arc<dyn arrow_buffer::alloc::Allocation>;

/// Wraps columns as Arrow arrays without copying. Every column passed in must belong to `owner`.
struct Lender<'a> {
    owner: &'a Owner,
}

impl<'a> Lender<'a> {
    fn column(&self, column: &'a Column) -> ArrayData {
        if let Some(expanded) = expanded_for_java(column).map(Arc::new) {
            let owner = Arc::clone(&expanded) as Owner;
            return Lender { owner: &owner }.column(&expanded);
        }
        let array = match &column.values {
            Values::Null(_) => ArrayData::builder(DataType::Null),
            Values::Flat(flat) => self.flat(flat),
            Values::Dictionary { keys, entries } => {
                let entries = build(self.flat(entries));
                let kind = DataType::Dictionary(
                    DataType::UInt32.into(),
                    entries.data_type().clone().into(),
                );
                ArrayData::builder(kind)
                    .add_buffer(self.buffer(keys))
                    .add_child_data(entries)
            }
            Values::Constant { len, value } => {
                let run_end = Buffer::from_vec(vec![*len as i64]);
                let run_ends = build(
                    ArrayData::builder(DataType::Int64)
                        .len(1)
                        .add_buffer(run_end),
                );
                let value = self.column(value);
                let kind = DataType::RunEndEncoded(field(&run_ends), field(&value));
                ArrayData::builder(kind).child_data(vec![run_ends, value])
            }
            Values::Struct { fields, .. } => self.fields(fields),
            Values::List { offsets, elements } => {
                let elements = self.column(elements);
                let array = ArrayData::builder(DataType::LargeList(field(&elements)));
                array
                    .add_buffer(self.buffer(offsets))
                    .add_child_data(elements)
            }
        };
        let validity = column.validity.as_ref();
        let nulls = validity
            .map(|v| NullBuffer::new(BooleanBuffer::new(self.buffer(v.words()), 0, v.len())));
        build(array.len(column.len()).nulls(nulls))
    }

    fn fields(&self, fields: &'a [Column]) -> ArrayDataBuilder {
        let fields: Vec<_> = fields.iter().map(|child| self.column(child)).collect();
        ArrayData::builder(DataType::Struct(fields.iter().map(field).collect())).child_data(fields)
    }

    fn flat(&self, flat: &'a Flat) -> ArrayDataBuilder {
        let (kind, buffers) = match flat {
            Flat::Bits(bits) => (DataType::Boolean, vec![self.buffer(bits.words())]),
            Flat::Int32(values) => (DataType::Int32, vec![self.buffer(values)]),
            Flat::Int64(values) => (DataType::Int64, vec![self.buffer(values)]),
            Flat::Int128(values) => (DataType::FixedSizeBinary(16), vec![self.buffer(values)]),
            Flat::Bytes(strings) => (
                DataType::LargeBinary,
                vec![self.buffer(strings.offsets()), self.buffer(strings.data())],
            ),
        };
        ArrayData::builder(kind).len(flat.len()).buffers(buffers)
    }

    fn buffer<T: Pod>(&self, values: &'a [T]) -> Buffer {
        let start = NonNull::from(values).cast();
        // SAFETY: `values` belongs to `owner`, which is never modified and which the buffer keeps
        // alive.
        unsafe {
            Buffer::from_custom_allocation(start, size_of_val(values), Arc::clone(self.owner))
        }
    }
}

/// The column with a value for each row, if Java cannot take it as it is, or would be slower to.
fn expanded_for_java(column: &Column) -> Option<Column> {
    let is_needed = match &column.values {
        // Java reads a number faster directly than through a key. Copying strings would cost more.
        Values::Dictionary { entries, .. } => !matches!(**entries, Flat::Bytes(_)),
        // A run has no nulls of its own in Arrow, yet a constant field of a null struct is null.
        Values::Constant { .. } => column.validity.is_some(),
        _ => false,
    };
    is_needed.then(|| column.expanded())?
}

fn field(array: &ArrayData) -> FieldRef {
    Arc::new(Field::new("", array.data_type().clone(), true))
}

fn build(array: ArrayDataBuilder) -> ArrayData {
    // SAFETY: a `Column` has Arrow's layout, and its decoder checked every key, offset and length.
    unsafe { array.build_unchecked() }
}
