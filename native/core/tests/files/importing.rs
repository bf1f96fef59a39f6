//! Another engine's Arrow arrays become batches with the same values.

use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Decimal128Array, DictionaryArray, Int8Array, Int64Array,
    LargeStringArray, ListArray, StringArray, StructArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field as ArrowField};
use arrow_select::concat::concat;
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use serac_core::batch::Batch;
use serac_core::column::{Flat, Values};
use serac_core::memory::Budget;
use serac_core::schema::{Field, Primitive, Type};
use serac_core::shuffle::Importer;

use crate::fixture::seeded;

const DECIMAL: Primitive = Primitive::Decimal {
    precision: 12,
    scale: 2,
};

fn field(kind: Primitive) -> Field {
    Field::new(1, "c", Type::Primitive(kind))
}

fn list_of_longs() -> Field {
    Field::new(2, "l", Type::List(field(Primitive::Long).into()))
}

fn importer(field: Field) -> Importer {
    Importer::new(&Budget::new(1 << 20), [field].into())
}

fn import(field: Field, array: ArrayRef) -> Vec<Batch> {
    let mut importer = importer(field);
    assert!(importer.load(vec![array]));
    std::iter::from_fn(|| importer.next_batch().unwrap()).collect()
}

fn round_trip(field: Field, array: ArrayRef) -> ArrayRef {
    let view = |batch: Batch| Arc::clone(Arc::new(batch).to_record_batch(&[0]).unwrap().column(0));
    let parts: Vec<ArrayRef> = import(field, array).into_iter().map(view).collect();
    concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref))).unwrap()
}

fn decimals(values: impl IntoIterator<Item = Option<i128>>) -> ArrayRef {
    Arc::new(Decimal128Array::from_iter(values).with_data_type(DataType::Decimal128(12, 2)))
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_slice_keeps_its_values(rows in vec(of(vec(of(any::<i8>()), 0..4)), 20..300), start in 0..19usize) {
        let firsts = || rows.iter().map(|row| *row.as_ref()?.first()?);
        let texts: Vec<_> = firsts().map(|n| Some(n?.to_string().repeat(200))).collect();
        let longs = |row: &Vec<Option<i8>>| Vec::from_iter(row.iter().map(|n| n.map(i64::from)));
        let lists = rows.iter().map(|row| row.as_ref().map(longs));
        let strings: ArrayRef = Arc::new(StringArray::from(texts.clone()));
        let cases: [(Field, ArrayRef); 5] = [
            (field(Primitive::Byte), Arc::new(Int8Array::from_iter(firsts()))),
            (field(Primitive::Boolean), Arc::new(BooleanArray::from_iter(firsts().map(|n| Some(n? > 0))))),
            (field(DECIMAL), decimals(firsts().map(|n| n.map(i128::from)))),
            (field(Primitive::String), Arc::clone(&strings)),
            (list_of_longs(), Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ];
        let sliced = |array: &dyn Array| array.slice(start, rows.len() - start - 1);
        for (field, array) in cases {
            prop_assert_eq!(&round_trip(field, sliced(&array)), &sliced(&array));
        }
        let keyed = DictionaryArray::<Int32Type>::from_iter(texts.iter().map(Option::as_deref));
        prop_assert_eq!(&round_trip(field(Primitive::String), sliced(&keyed)), &sliced(&strings));
    }
}

#[test]
fn what_lies_below_a_null_is_dropped() {
    let item = Arc::new(ArrowField::new_list_field(DataType::Int64, true));
    let values = Arc::new(Int64Array::from(vec![1, 2, 3]));
    let lists = ListArray::new(item, OffsetBuffer::from_lengths([2, 1]), values, None);
    let fields = vec![ArrowField::new("l", lists.data_type().clone(), true)];
    let nulls = Some(NullBuffer::from(vec![false, true]));
    let structs = StructArray::new(fields.into(), vec![Arc::new(lists)], nulls);
    let kind = Type::Struct([list_of_longs()].into());

    let batches = import(Field::new(3, "s", kind), Arc::new(structs));

    let Values::Struct { fields, .. } = &batches[0].columns[0].values else {
        panic!("expected structs");
    };
    let expected = Values::List {
        offsets: vec![0, 0, 1],
        elements: Box::new(Flat::Int64(vec![3]).into()),
    };
    assert_eq!(fields[0].values, expected);
    assert_eq!(fields[0].validity, batches[0].columns[0].validity);
}

#[test]
fn a_large_array_comes_in_small_batches() {
    let texts = StringArray::from_iter_values(vec!["x".repeat(1000); 2000]);

    let batches = import(field(Primitive::String), Arc::new(texts));

    assert_eq!(batches.iter().map(|batch| batch.rows).sum::<usize>(), 2000);
    assert!(batches.iter().all(|batch| batch.memory() < 64 << 10));
}

#[test]
fn an_unknown_layout_is_declined_and_an_impossible_decimal_fails() {
    let large = Arc::new(LargeStringArray::from(vec!["a"]));
    assert!(!importer(field(Primitive::String)).load(vec![large]));

    let mut importer = importer(field(DECIMAL));
    assert!(importer.load(vec![decimals([Some(1 << 70)])]));
    let error = importer.next_batch().unwrap_err();
    assert!(error.to_string().contains("too many digits"), "{error}");
}
