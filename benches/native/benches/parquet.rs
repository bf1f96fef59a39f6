//! Serac's Parquet decoder and encoder against the `parquet` crate's Arrow reader and writer.
//!
//! Both sides get the same file, masks and settings, on one thread and in memory. The crate gets its
//! best case: strings are binary, so it validates no UTF-8, and its string dictionaries are kept. Its
//! masks are built outside the timing, and it is timed with both of its ways to apply one.

#![allow(
    missing_docs,
    clippy::unwrap_used,
    reason = "a benchmark has no callers"
)]

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, DictionaryArray, Int32Array, Int64Array, RecordBatch,
};
use arrow_select::filter::filter_record_batch;
use bytes::Bytes;
use criterion::{BenchmarkId, Criterion, SamplingMode, criterion_group, criterion_main};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::WriterProperties;
use serac_core::batch::Batch;
use serac_core::column::{Column, Flat, Values};
use serac_core::deletes::encode_vector;
use serac_core::io::{ReadAt, Sink, Storage};
use serac_core::memory::Budget;
use serac_core::scan::Scan;
use serac_core::spec::{FileRef, Partition};
use serac_core::write::DataFiles;
use serac_core::{Context, Result};
use serde_json::{Value, json};

const ROWS: usize = 500_000;
const BATCH_ROWS: usize = 8192;
const NO_FILTER: &[u8] = br#"{"conditions": [], "hints": [], "top": null, "trusts_counts": false}"#;
/// The type of each column of [`table`].
const TYPES: [&str; 8] = [
    "long", "long", "long", "long", "int", "int", "binary", "binary",
];

/// Columns like those of TPC-H's `lineitem`: two keys, two amounts, two dates, a flag and a comment.
fn table() -> RecordBatch {
    const WORDS: [&str; 12] = [
        "quick", "final", "pending", "deposits", "ideas", "sleep", "about", "the", "regular",
        "bold", "requests", "haggle",
    ];
    let random = &mut fastrand::Rng::with_seed(1);
    let mut longs = |below| Int64Array::from_iter_values((0..ROWS).map(|_| random.i64(0..below)));
    let (part, price, discount) = (longs(400_000), longs(10_000_000), longs(11));
    let mut ints = |below| Int32Array::from_iter_values((0..ROWS).map(|_| random.i32(0..below)));
    let (shipped, received, modes) = (ints(2500), ints(2500), ints(7));
    let modes =
        DictionaryArray::<Int32Type>::new(modes, Arc::new(BinaryArray::from_iter_values(WORDS)));
    let comment = |_| {
        [(); 4]
            .map(|()| WORDS[random.usize(..WORDS.len())])
            .join(" ")
            + &random.u16(..999).to_string()
    };
    let columns: [ArrayRef; 8] = [
        Arc::new(Int64Array::from_iter_values(
            (0..ROWS as i64).map(|row| row / 4),
        )),
        Arc::new(part),
        Arc::new(price),
        Arc::new(discount),
        Arc::new(shipped),
        Arc::new(received),
        Arc::new(modes),
        Arc::new(BinaryArray::from_iter_values((0..ROWS).map(comment))),
    ];
    let named = columns.into_iter().enumerate();
    RecordBatch::try_from_iter_with_nullable(
        named.map(|(at, column)| (format!("c{at}"), column, true)),
    )
    .unwrap()
}

/// Each codec's name, and its form for the crate and for Serac. zstd is Iceberg's default.
fn codecs() -> [(&'static str, Compression, Value); 2] {
    let zstd = Compression::ZSTD(ZstdLevel::try_new(3).unwrap());
    [
        ("zstd", zstd, json!({"zstd": 3})),
        (
            "uncompressed",
            Compression::UNCOMPRESSED,
            json!("uncompressed"),
        ),
    ]
}

fn fields() -> Vec<Value> {
    let field = |(id, kind)| json!({"id": id, "name": format!("c{id}"), "required": false, "type": {"primitive": kind}});
    (1..).zip(TYPES).map(field).collect()
}

/// Writes with Iceberg's default sizes.
fn crate_write(batches: &[RecordBatch], codec: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_compression(codec)
        .set_dictionary_page_size_limit(2 << 20)
        .set_data_page_row_count_limit(20_000);
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batches[0].schema(), Some(properties.build())).unwrap();
    batches
        .iter()
        .for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

fn crate_reader(file: &Bytes) -> ParquetRecordBatchReaderBuilder<Bytes> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(file.clone());
    reader.unwrap().with_batch_size(BATCH_ROWS)
}

/// A data file and its deletion vector, in memory.
struct Files {
    data: Bytes,
    vector: Bytes,
}

struct InMemory(Bytes);

impl Storage for Files {
    fn open(&self, file: &FileRef) -> Result<Box<dyn ReadAt>> {
        let bytes = if file.path == "data" {
            &self.data
        } else {
            &self.vector
        };
        Ok(Box::new(InMemory(bytes.clone())))
    }
}

impl ReadAt for InMemory {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }

    fn is_local(&self) -> bool {
        true
    }
}

struct Collected(Vec<u8>);

impl Sink for Collected {
    fn path(&self) -> &str {
        "memory"
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.extend_from_slice(bytes);
        Ok(())
    }
}

/// Returns what scans `data` without the rows that `keep` clears.
fn serac_reader(data: &Bytes, keep: &BooleanArray) -> impl Fn() -> Scan + use<> {
    let deleted = (0..ROWS as u64)
        .filter(|&row| !keep.value(row as usize))
        .collect();
    let vector = Bytes::from(encode_vector(&deleted).unwrap());
    let variants = json!({"reads_shredded": true, "paths": {}});
    let scan =
        json!({"id": "scan", "fields": fields(), "batch_rows": BATCH_ROWS, "variants": variants});
    let listed = json!({
        "file": {"path": "vector", "size": 0}, "offset": 0, "length": vector.len(), "cardinality": deleted.len(),
    });
    let split = json!({
        "file": {"path": "data", "size": 0}, "start": 0, "length": data.len(), "generated": {},
        "deletes": [{"vector": listed}],
    });
    let data = data.clone();
    let context = Context::new(Arc::new(Files { data, vector }), Budget::new(1 << 30));
    move || {
        let mut scan = Scan::new(
            context.clone(),
            Arc::default(),
            scan.to_string().as_bytes(),
            NO_FILTER,
        )
        .unwrap();
        scan.open_split(split.to_string().as_bytes()).unwrap();
        scan
    }
}

/// Looks up the numbers of dictionaries, as the crate's reader does and as Spark needs.
fn with_plain_numbers(mut batch: Batch) -> Batch {
    for column in &mut batch.columns {
        if let Values::Dictionary { keys, entries } = &column.values
            && !matches!(**entries, Flat::Bytes(_))
        {
            *column = Column::from(entries.gather(keys));
        }
    }
    batch
}

fn batches_of(mut scan: Scan) -> impl Iterator<Item = Batch> {
    std::iter::from_fn(move || scan.next_batch().unwrap())
}

fn decode(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(2);
    for (name, codec, _) in codecs() {
        let file = Bytes::from(crate_write(&[table()], codec));
        let mut group = criterion.benchmark_group(format!("decode-{name}"));
        group.sampling_mode(SamplingMode::Flat);
        for percent in [0, 10, 90] {
            let keep: BooleanArray = (0..ROWS)
                .map(|_| Some(random.u32(..100) >= percent))
                .collect();
            let mut time = |name, count_rows: &dyn Fn() -> usize| {
                assert_eq!(count_rows(), keep.true_count());
                group.bench_function(BenchmarkId::new(name, percent), |b| b.iter(count_rows));
            };
            let open = serac_reader(&file, &keep);
            time("serac", &|| {
                batches_of(open())
                    .map(|batch| black_box(with_plain_numbers(batch)).rows)
                    .sum()
            });
            let selection = RowSelection::from_filters(std::slice::from_ref(&keep));
            time("crate-selects", &|| {
                let reader = crate_reader(&file).with_row_selection(selection.clone());
                reader
                    .build()
                    .unwrap()
                    .map(|batch| black_box(batch.unwrap()).num_rows())
                    .sum()
            });
            time("crate-filters", &|| {
                let batches = crate_reader(&file).build().unwrap().map(Result::unwrap);
                let filtered = batches
                    .zip((0..).step_by(BATCH_ROWS))
                    .map(|(batch, first)| {
                        filter_record_batch(&batch, &keep.slice(first, batch.num_rows())).unwrap()
                    });
                filtered.map(|batch| black_box(batch).num_rows()).sum()
            });
        }
    }
}

/// Returns the file's size.
fn serac_write(batches: &[Arc<Batch>], codec: &Value) -> u64 {
    let spec = json!({
        "fields": fields(), "partitioning": [], "fanout": false, "target_bytes": u64::MAX,
        "parquet": {
            "codec": codec, "row_group_bytes": 128 << 20, "min_check_rows": 100, "max_check_rows": 10_000,
            "page_version": "v1",
            "page_bytes": 1 << 20, "page_rows": 20_000, "dictionary_bytes": 2 << 20, "columns": {},
            "defaults": {"dictionary": true, "statistics": true}, "footer": {},
        },
    });
    let spec = serde_json::from_value(spec).unwrap();
    let mut files = DataFiles::new(Budget::new(1 << 30), &Arc::default(), spec).unwrap();
    let file = files.open(Box::new(Collected(Vec::new()))).unwrap();
    for batch in batches {
        files
            .load(Arc::clone(batch), (0..TYPES.len()).collect())
            .unwrap();
        files
            .write(file, &Vec::from_iter(0..batch.rows as u32))
            .unwrap();
    }
    let result = files.finish(file, Partition::default()).unwrap();
    assert_eq!(result.rows, ROWS);
    result.size
}

/// Serac is timed on batches as its scan gives them, which is a compaction, and on plain numbers.
fn encode(criterion: &mut Criterion) {
    for (name, codec, our_codec) in codecs() {
        let file = Bytes::from(crate_write(&[table()], codec));
        let open = serac_reader(&file, &vec![true; ROWS].into());
        let scanned: Vec<_> = batches_of(open()).map(Arc::new).collect();
        let plain: Vec<_> = batches_of(open())
            .map(with_plain_numbers)
            .map(Arc::new)
            .collect();
        let theirs: Vec<_> = crate_reader(&file)
            .build()
            .unwrap()
            .map(Result::unwrap)
            .collect();
        let (our_size, their_size) = (serac_write(&plain, &our_codec), file.len());
        println!("{name}: Serac writes {our_size} bytes, and the crate {their_size}");

        let mut group = criterion.benchmark_group(format!("encode-{name}"));
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function("serac-scanned", |b| {
            b.iter(|| serac_write(&scanned, &our_codec))
        });
        group.bench_function("serac-plain", |b| {
            b.iter(|| serac_write(&plain, &our_codec))
        });
        group.bench_function("crate", |b| b.iter(|| crate_write(&theirs, codec)));
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(400))
        .measurement_time(Duration::from_millis(1500));
    targets = decode, encode
}
criterion_main!(benches);
