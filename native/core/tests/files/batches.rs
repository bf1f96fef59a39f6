//! A batch outlives its scan, and Arrow sees the same values in it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int8Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use parquet::file::properties::WriterProperties;
use proptest::prelude::*;
use serac_core::Fault;
use serac_core::batch::Batch;
use serac_core::column::{Column, ColumnSet, Flat, Values};
use serac_core::schema::{Field, Primitive, Type};
use serde_json::{Value, json};

use crate::decoding::{fields, rows, schema};
use crate::fixture::{Executor, seeded, split, write};

fn value(array: &dyn Array, row: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::List(_) => {
            let elements = array.as_list::<i32>().value(row);
            (0..elements.len()).map(|at| value(&elements, at)).collect()
        }
        other => panic!("{other} is not a plain type of the fixture"),
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn views_hold_the_files_rows_after_the_scan_is_gone(
        rows in rows(),
        batch_rows in 1..200usize,
        has_dictionaries: bool,
    ) {
        let executor = Executor::default();
        let properties = WriterProperties::builder().set_dictionary_enabled(has_dictionaries);
        let file = executor.files.put("data", write(&schema(), &[&rows], properties.build()));
        let constant = json!({"generated": {"99": {"constant": {"value": "0700000000000000"}}}});
        let mut scan = executor.scan(&fields(), batch_rows);
        scan.open_split(split(&file, constant).to_string().as_bytes()).unwrap();
        let batches = std::iter::from_fn(|| scan.next_batch().unwrap());
        let width = rows.first().map_or(0, |row| row.len() + 1);
        let views: Vec<RecordBatch> = batches.map(|b| Arc::new(b).to_record_batch(&Vec::from_iter(0..width)).unwrap()).collect();
        drop(scan);

        let rows_of = |view: &RecordBatch| -> Vec<Vec<Value>> {
            let row = |row| view.columns().iter().map(|column| value(column, row)).collect();
            (0..view.num_rows()).map(row).collect()
        };
        let expected: Vec<_> = rows.iter().map(|row| [&row[..], &[json!(7)]].concat()).collect();
        prop_assert_eq!(views.iter().flat_map(rows_of).collect::<Vec<_>>(), expected);
        prop_assert!(views.iter().all(|view| view.schema() == views[0].schema()));
    }
}

fn batch_of(kind: Type, column: impl Into<Column>) -> Arc<Batch> {
    let columns = vec![column.into()];
    let rows = columns[0].len();
    let schema = [Field::new(1, "c", kind)].into();
    Batch::new(schema, ColumnSet { rows, columns })
        .unwrap()
        .into()
}

#[test]
fn a_view_shares_the_batchs_buffers() {
    let (precision, scale) = (25, 2);
    let values = vec![150, -1];
    let address = values.as_ptr();
    let kind = Type::Primitive(Primitive::Decimal { precision, scale });

    let view = batch_of(kind, Flat::Int128(values))
        .to_record_batch(&[0])
        .unwrap();

    let decimals = view.column(0).as_primitive::<Decimal128Type>();
    assert_eq!(decimals.values().as_ptr(), address);
    assert_eq!(decimals.value_as_string(0), "1.50");
}

#[test]
fn a_map_of_bytes_to_nulls() {
    let key = Field::new(2, "key", Type::Primitive(Primitive::Byte));
    let value = Field::new(3, "value", Type::Primitive(Primitive::Boolean));
    let entries = Values::Struct {
        len: 2,
        fields: vec![Flat::Int32(vec![-3, 4]).into(), Values::Null(2).into()],
    };
    let maps = Values::List {
        offsets: vec![0, 0, 2],
        elements: Box::new(entries.into()),
    };

    let view = batch_of(Type::Map([key, value].into()), maps)
        .to_record_batch(&[0])
        .unwrap();

    let maps = view.column(0).as_map();
    assert_eq!(maps.value_offsets(), [0, 0, 2]);
    assert_eq!(maps.keys().as_primitive::<Int8Type>().values(), &[-3, 4]);
    assert_eq!(maps.values().null_count(), 2);
}

#[test]
fn a_string_that_is_not_utf8_has_no_view() {
    let strings = Flat::Bytes([[0xFF]].into_iter().collect());
    let error = batch_of(Type::Primitive(Primitive::String), strings)
        .to_record_batch(&[0])
        .unwrap_err();
    assert!(matches!(error.fault, Fault::Unsupported(_)), "{error}");
}
