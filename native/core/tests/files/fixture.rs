//! Files in memory, and a scan's batches as JSON values.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use proptest::test_runner::{Config, RngSeed};
use roaring::RoaringTreemap;
use serac_core::ScanCache;
use serac_core::batch::Batch;
use serac_core::column::{Column, ColumnSet, Flat, Values};
use serac_core::io::{ReadAt, Sink, Storage};
use serac_core::memory::Budget;
use serac_core::scan::Scan;
use serac_core::schema::{Field, Primitive, Type};
use serac_core::spec::FileRef;
use serac_core::write::DataFiles;
use serac_core::{Context, Result};
use serde_json::{Value, json};

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5e7ac),
        failure_persistence: None,
        ..Config::default()
    }
}

type Reads = Arc<Mutex<Vec<(String, Range<u64>)>>>;

/// Storage that records each read.
#[derive(Default)]
pub struct Files {
    files: Mutex<HashMap<String, Arc<Vec<u8>>>>,
    reads: Reads,
    pub is_remote: AtomicBool,
}

impl Files {
    pub fn get(&self, path: &str) -> Option<Vec<u8>> {
        self.files
            .lock()
            .unwrap()
            .get(path)
            .map(|bytes| bytes.to_vec())
    }

    pub fn put(&self, path: &str, bytes: Vec<u8>) -> Value {
        let size = bytes.len();
        self.files
            .lock()
            .unwrap()
            .insert(path.to_owned(), bytes.into());
        json!({"path": path, "size": size})
    }

    pub fn reads_of(&self, path: &str) -> Vec<Range<u64>> {
        let reads = self.reads.lock().unwrap();
        reads
            .iter()
            .filter(|(of, _)| of == path)
            .map(|(_, range)| range.clone())
            .collect()
    }

    /// Stores a deletion vector, and returns the deletes that list it.
    pub fn put_vector(&self, positions: impl IntoIterator<Item = u64>) -> Value {
        let bitmap = RoaringTreemap::from_iter(positions);
        let blob = vector_blob(&bitmap);
        let length = blob.len();
        let file = self.put("dv", [b"PFA1", &blob[..]].concat());
        json!([{"vector": {"file": file, "offset": 4, "length": length, "cardinality": bitmap.len()}}])
    }
}

impl Storage for Files {
    fn open(&self, file: &FileRef) -> Result<Box<dyn ReadAt>> {
        let bytes = self.files.lock().unwrap().get(&file.path).cloned();
        let bytes = bytes.ok_or_else(|| std::io::Error::other("no such file"))?;
        Ok(Box::new(Opened {
            path: file.path.clone(),
            bytes,
            reads: Arc::clone(&self.reads),
            is_local: !self.is_remote.load(Relaxed),
        }))
    }
}

struct Opened {
    path: String,
    bytes: Arc<Vec<u8>>,
    reads: Reads,
    is_local: bool,
}

impl ReadAt for Opened {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.bytes[offset as usize..][..buffer.len()]);
        self.reads
            .lock()
            .unwrap()
            .push((self.path.clone(), offset..offset + buffer.len() as u64));
        Ok(())
    }

    fn is_local(&self) -> bool {
        self.is_local
    }
}

/// Appends to one of `Files`.
pub struct Appender(pub Arc<Files>, pub &'static str);

impl Sink for Appender {
    fn path(&self) -> &str {
        self.1
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.put(
            self.1,
            [&self.0.get(self.1).unwrap_or_default(), bytes].concat(),
        );
        Ok(())
    }
}

/// A file that keeps nothing.
pub struct Discard;

impl Sink for Discard {
    fn path(&self) -> &str {
        "nowhere"
    }

    fn write(&mut self, _: &[u8]) -> Result<()> {
        Ok(())
    }
}

/// A `WriteSpec`. Each of `settings` replaces the member of its name, at the top or in `parquet`.
pub fn write_spec(fields: &[Value], settings: Value) -> Value {
    let mut spec = json!({
        "fields": fields, "partitioning": [], "fanout": false, "target_bytes": u64::MAX,
        "parquet": {
            "footer": {}, "page_version": "v1",
            "codec": {"zstd": 1}, "page_bytes": 1 << 20, "page_rows": 20_000,
            "dictionary_bytes": 1 << 20, "defaults": {"dictionary": true, "statistics": true},
            "columns": {}, "row_group_bytes": 1 << 30, "min_check_rows": 1, "max_check_rows": 10_000,
        },
    });
    for (key, value) in settings.as_object().unwrap() {
        match spec.get(key) {
            Some(_) => spec[key] = value.clone(),
            None => spec["parquet"][key] = value.clone(),
        }
    }
    spec
}

pub fn data_files(budget: &Arc<Budget>, fields: &[Value], settings: Value) -> DataFiles {
    let spec = serde_json::from_value(write_spec(fields, settings)).unwrap();
    DataFiles::new(Arc::clone(budget), &Arc::default(), spec).unwrap()
}

/// A batch whose schema calls every column a long. Only a `Writer` looks at the schema.
pub fn batch(columns: Vec<Column>) -> Arc<Batch> {
    let schema = vec![Field::new(0, "", Type::Primitive(Primitive::Long)); columns.len()];
    let rows = columns[0].len();
    Batch::new(schema.into(), ColumnSet { rows, columns })
        .unwrap()
        .into()
}

/// Writes all rows of `columns` to a file, and returns how many went in.
pub fn append(files: &mut DataFiles, file: i32, columns: Vec<Column>) -> Result<usize> {
    let (rows, picked) = (columns[0].len(), (0..columns.len()).collect());
    files.load(batch(columns), picked)?;
    let written = files.write(file, &Vec::from_iter(0..rows as u32));
    files.unload();
    written
}

pub fn vector_blob(bitmap: &RoaringTreemap) -> Vec<u8> {
    let mut serialized = Vec::new();
    bitmap.serialize_into(&mut serialized).unwrap();
    framed(&serialized)
}

pub fn framed(bitmap: &[u8]) -> Vec<u8> {
    let body = [&[0xD1, 0xD3, 0x39, 0x64], bitmap].concat();
    [
        &(body.len() as u32).to_be_bytes()[..],
        &body,
        &crc32fast::hash(&body).to_be_bytes(),
    ]
    .concat()
}

/// Writes rows of JSON values. Each column is an optional long or string, or an optional list of
/// optional longs.
pub fn write(schema: &str, groups: &[&[Vec<Value>]], properties: WriterProperties) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties.into()).unwrap();
    for rows in groups {
        let mut group = writer.next_row_group().unwrap();
        for index in 0..rows[0].len() {
            let mut column = group.next_column().unwrap().unwrap();
            let is_text = matches!(column.untyped(), ColumnWriter::ByteArrayColumnWriter(_));
            let entries: Vec<_> = rows.iter().flat_map(|row| entries(&row[index])).collect();
            let repetition: Vec<_> = entries.iter().map(|entry| entry.0).collect();
            let definition: Vec<_> = entries.iter().map(|entry| entry.1).collect();
            let (definition, repetition) = (Some(&definition[..]), Some(&repetition[..]));
            let values = entries.iter().map(|entry| entry.2);
            if is_text {
                let values: Vec<_> = values
                    .filter_map(Value::as_str)
                    .map(ByteArray::from)
                    .collect();
                column
                    .typed::<ByteArrayType>()
                    .write_batch(&values, definition, None)
                    .unwrap();
            } else {
                let values: Vec<_> = values.filter_map(Value::as_i64).collect();
                let writer = column.typed::<Int64Type>();
                let repetition = repetition.filter(|_| writer.get_descriptor().max_rep_level() > 0);
                writer.write_batch(&values, definition, repetition).unwrap();
            }
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

/// A value's repetition levels, definition levels and leaves.
pub fn entries(value: &Value) -> Vec<(i16, i16, &Value)> {
    match value {
        Value::Array(elements) if !elements.is_empty() => {
            let levels = |(at, element): (usize, _)| {
                (
                    i16::from(at > 0),
                    3 - i16::from(Value::is_null(element)),
                    element,
                )
            };
            elements.iter().enumerate().map(levels).collect()
        }
        _ => vec![(0, i16::from(!value.is_null()), value)],
    }
}

pub fn field(id: i32, kind: &str) -> Value {
    json!({"id": id, "name": format!("c{id}"), "required": false, "type": {"primitive": kind}})
}

/// An expression that compares a column of longs with `values`, by `in` or a comparison.
pub fn test(column: usize, op: &str, values: &[i64]) -> Value {
    let literal = |value: &i64| json!({"value": hex::encode(value.to_le_bytes())});
    let column = json!({"column": [column]});
    match op {
        "in" => call(
            json!({"in": Vec::from_iter(values.iter().map(literal))}),
            &[column],
        ),
        _ => {
            let constant = json!({"constant": {"value": literal(&values[0]), "type": "long"}});
            call(json!({"compare": op}), &[column, constant])
        }
    }
}

/// A call whose result is a boolean.
pub fn call(function: Value, arguments: &[Value]) -> Value {
    json!({"call": {"function": function, "arguments": arguments, "type": "boolean"}})
}

/// The filter of a scan that may drop the rows for which `hint` is not true.
pub fn hinted(hint: &Value) -> Value {
    json!({"conditions": [], "hints": [hint], "top": null, "trusts_counts": false})
}

/// A request for all of `file`, with the members of `extra`.
pub fn split(file: &Value, mut extra: Value) -> Value {
    for (key, nothing) in [("generated", json!({})), ("deletes", json!([]))] {
        extra.as_object_mut().unwrap().entry(key).or_insert(nothing);
    }
    extra["file"] = file.clone();
    extra["start"] = extra["start"].as_u64().unwrap_or(0).into();
    extra["length"] = extra["length"].as_u64().unwrap_or(u64::MAX).into();
    extra
}

/// What an executor's tasks share.
#[derive(Clone)]
pub struct Executor {
    pub files: Arc<Files>,
    pub budget: Arc<Budget>,
    pub cache: Arc<ScanCache>,
}

impl Default for Executor {
    fn default() -> Self {
        Self {
            files: Arc::default(),
            budget: Budget::new(1 << 30),
            cache: Arc::default(),
        }
    }
}

impl Executor {
    pub fn scan(&self, fields: &[Value], batch_rows: usize) -> Scan {
        self.filtered_scan(fields, batch_rows, &json!("opaque"))
    }

    pub fn filtered_scan(&self, fields: &[Value], batch_rows: usize, hint: &Value) -> Scan {
        self.scan_with(fields, batch_rows, &hinted(hint))
    }

    pub fn scan_with(&self, fields: &[Value], batch_rows: usize, filter: &Value) -> Scan {
        let context = Context::new(Arc::clone(&self.files) as _, Arc::clone(&self.budget));
        let variants = json!({"reads_shredded": true, "paths": {}});
        let scan =
            json!({"id": "scan", "fields": fields, "batch_rows": batch_rows, "variants": variants})
                .to_string();
        let (cache, filter) = (Arc::clone(&self.cache), filter.to_string());
        Scan::new(context, cache, scan.as_bytes(), filter.as_bytes()).unwrap()
    }
}

pub fn read(scan: &mut Scan, split: &Value) -> Result<Vec<Vec<Value>>> {
    scan.open_split(split.to_string().as_bytes())?;
    let mut rows = Vec::new();
    while let Some(batch) = scan.next_batch()? {
        rows.extend(
            (0..batch.rows).map(|row| batch.columns.iter().map(|c| value(c, row)).collect()),
        );
    }
    Ok(rows)
}

fn value(column: &Column, row: usize) -> Value {
    match &column.values {
        _ if column
            .validity
            .as_ref()
            .is_some_and(|valid| !valid.get(row)) =>
        {
            Value::Null
        }
        Values::Null(_) => Value::Null,
        Values::Flat(flat) => primitive(flat, row),
        Values::Dictionary { keys, entries } => primitive(entries, keys[row] as usize),
        Values::Constant {
            value: constant, ..
        } => value(constant, 0),
        Values::Struct { fields, .. } => fields.iter().map(|field| value(field, row)).collect(),
        Values::List { offsets, elements } => (offsets[row]..offsets[row + 1])
            .map(|at| value(elements, at as usize))
            .collect(),
    }
}

fn primitive(flat: &Flat, index: usize) -> Value {
    match flat {
        Flat::Bits(bits) => bits.get(index).into(),
        Flat::Int32(values) => values[index].into(),
        Flat::Int64(values) => values[index].into(),
        Flat::Int128(values) => values[index].to_string().into(),
        Flat::Bytes(strings) => String::from_utf8_lossy(strings.get(index)).into(),
    }
}
