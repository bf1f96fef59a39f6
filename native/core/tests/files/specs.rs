//! The Rust half of the check that specs and results have twins in Java. `SpecTwinsTest` is the
//! other half: it encodes Java's records to the same samples, and decodes the same results.

use serac_core::schema::{Literal, Primitive};
use serac_core::spec::{
    self, AggregateSpec, Codec, ColumnResult, Comparison, EncodedKey, EvalMode, FileResult,
    FilterSpec, Function, KeySample, Operator, Partition, ScanSpec, ShuffleSpec, SplitSpec,
    TimePart, TimeUnit, Transform, ValueRange, VectorResult, VectorsResult, VectorsSpec, WriteSpec,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

fn sample(name: &str) -> Value {
    let path = format!("{}/tests/specs/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn decodes<T: DeserializeOwned>(message: &Value) -> bool {
    spec::decode::<T>(message.to_string().as_bytes()).is_ok()
}

/// The JSON pointer of every object and array in `value`.
fn containers(value: &Value, pointer: String) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(k, v)| (k.clone(), v)).collect(),
        Value::Array(items) => (0..).map(|i: usize| i.to_string()).zip(items).collect(),
        _ => return Vec::new(),
    };
    let below = |(step, child)| containers(child, format!("{pointer}/{step}"));
    let below: Vec<_> = children.into_iter().flat_map(below).collect();
    [below, vec![pointer]].concat()
}

/// The sample decodes, but not with an unknown field anywhere, and not without any of its lists.
fn assert_is_strict<T: DeserializeOwned>(name: &str) {
    let good = sample(name);
    assert!(decodes::<T>(&good), "{name}");
    for pointer in containers(&good, String::new()) {
        let mut changed = good.clone();
        if let Some(object) = changed.pointer_mut(&pointer).unwrap().as_object_mut() {
            object.insert("surprise".to_owned(), json!(1));
        } else {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            let parent = changed.pointer_mut(parent).unwrap();
            // A table need not have a name mapping, nor a field a path.
            if key == "name_mapping" || pointer.starts_with("/variants/paths/") {
                continue;
            }
            parent.as_object_mut().unwrap().remove(key);
        }
        assert!(!decodes::<T>(&changed), "{name} at {pointer}");
    }
}

#[test]
fn specs_refuse_unknown_fields_and_missing_lists() {
    assert_is_strict::<ScanSpec>("scan");
    assert_is_strict::<FilterSpec>("filter");
    assert_is_strict::<AggregateSpec>("aggregate");
    assert_is_strict::<SplitSpec>("split");
    assert_is_strict::<WriteSpec>("write");
    assert_is_strict::<ShuffleSpec>("shuffle_by_hash");
    assert_is_strict::<ShuffleSpec>("shuffle_by_range");
    assert_is_strict::<VectorsSpec>("vectors");
}

#[test]
fn every_constant_of_javas_enums_is_known() {
    let constants = sample("constants");
    assert!(decodes::<Vec<Primitive>>(&constants["primitives"]));
    assert!(decodes::<Vec<Comparison>>(&constants["comparisons"]));
    assert!(decodes::<Vec<Function>>(&constants["functions"]));
    assert!(decodes::<Vec<Operator>>(&constants["operators"]));
    assert!(decodes::<Vec<EvalMode>>(&constants["modes"]));
    assert!(decodes::<Vec<TimePart>>(&constants["parts"]));
    assert!(decodes::<Vec<TimeUnit>>(&constants["units"]));
    assert!(decodes::<Vec<Transform>>(&constants["transforms"]));
    assert!(decodes::<Vec<Codec>>(&constants["codecs"]));
}

#[test]
fn results_encode_to_their_samples() {
    let column = |id, size, [nulls, null_lists, nans]: [u64; 3], bounds| ColumnResult {
        id,
        size,
        values: 20,
        nulls,
        null_lists,
        nans,
        bounds,
    };
    let (lower, upper) = (vec![0], vec![0xFF]);
    let file = FileResult {
        path: "data.parquet".to_owned(),
        partition: Partition {
            values: vec![Literal::Value(vec![7, 0, 0, 0]), Literal::Null],
        },
        size: 1000,
        rows: 20,
        split_offsets: vec![4, 500],
        columns: vec![
            column(1, 900, [2, 3, 1], Some(ValueRange { lower, upper })),
            column(2, 30, [20, 0, 0], None),
        ],
    };
    let vector = VectorResult {
        offset: 4,
        length: 40,
        cardinality: 3,
        new_positions: 2,
    };
    let vectors = VectorsResult {
        size: 300,
        vectors: vec![Some(vector), None],
    };
    let keys = KeySample {
        rows: 9,
        keys: vec![EncodedKey(vec![1, 0xFF])],
    };

    let parsed = |encoded: Vec<u8>| serde_json::from_slice::<Value>(&encoded).unwrap();
    assert_eq!(parsed(spec::encode(&keys).unwrap()), sample("key_sample"));
    assert_eq!(parsed(spec::encode(&file).unwrap()), sample("file_result"));
    assert_eq!(
        parsed(spec::encode(&vectors).unwrap()),
        sample("vectors_result")
    );
}
