//! No damage causes a crash, a hang or a huge allocation. `SERAC_FUZZ_ROUNDS` makes the run longer.

use std::sync::Arc;

use fastrand::Rng;
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterVersion};
use peak_alloc::PeakAlloc;
use roaring::RoaringTreemap;
use serac_core::Context;
use serac_core::column::{Column, Flat};
use serac_core::memory::Holder;
use serac_core::scan::Scan;
use serac_core::write::DataFiles;
use serde_json::{Value, json};

use crate::decoding::{fields, schema};
use crate::delta::old_layout;
use crate::fixture::write_spec;
use crate::fixture::{Appender, Executor, append, call, field, hinted, read, split, test, write};
use serac_core::spec::{self, Partition};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

/// For all tests of this program together.
const MAX_BYTES: usize = 400 << 20;

/// Runs `attempt` on damaged copies of `good`, most of which it must refuse.
fn fuzz(good: &[u8], attempt: impl Fn(Vec<u8>) -> bool) {
    assert!(attempt(good.to_vec()), "the undamaged input is refused");
    let rounds = std::env::var("SERAC_FUZZ_ROUNDS").map_or(1000, |text| text.parse().unwrap());
    let mut refused = 0;
    for seed in 0..rounds {
        refused += u64::from(!attempt(damaged(good, &mut Rng::with_seed(seed))));
        assert!(
            ALLOCATOR.peak_usage() < MAX_BYTES,
            "a huge allocation, at seed {seed}"
        );
    }
    assert!(refused > rounds / 4, "only {refused} were refused");
}

/// The copies are mostly still JSON, so that the damage reaches what reads the values.
fn fuzz_json(good: &str, attempt: impl Fn(&[u8]) -> bool) {
    fuzz(good.as_bytes(), |mut text| {
        text.iter_mut()
            .filter(|byte| !byte.is_ascii_graphic())
            .for_each(|byte| *byte = b'0' + *byte % 10);
        attempt(&text)
    });
}

fn damaged(good: &[u8], random: &mut Rng) -> Vec<u8> {
    const LARGE: [&[u8]; 4] = [
        &[0xFE, 0xFF, 0xFF, 0xFF, 0x07],
        &[0xFF, 0xFF, 0xFF, 0x7F],
        &[0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F],
        &[0; 4],
    ];
    let mut bytes = good.to_vec();
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        let large = LARGE[random.usize(..LARGE.len())];
        match random.u8(..8) {
            0..3 => bytes[at] = random.u8(..),
            3..6 => bytes[at..]
                .iter_mut()
                .zip(large)
                .for_each(|(byte, &new)| *byte = new),
            6 => drop(bytes.splice(at..=at, large.iter().copied())),
            _ => bytes.truncate(at + 1),
        }
    }
    bytes
}

fn file(properties: WriterProperties) -> Vec<u8> {
    let row = |n: i64| {
        vec![
            json!((n % 4 > 0).then_some(n)),
            json!(format!("row {n}")),
            json!(vec![n; n as usize % 3]),
        ]
    };
    write(
        &schema(),
        &[&(0..60).map(row).collect::<Vec<_>>()],
        properties,
    )
}

/// Whether it reads. The fixture indexes by every key and offset, so it panics on a broken column.
fn reads(executor: &Executor, filter: &Value, request: &Value) -> bool {
    let outcome = read(&mut executor.filtered_scan(&fields(), 25, filter), request);
    assert_eq!(executor.budget.held(Holder::Task), 0);
    outcome.is_ok()
}

#[test]
fn parquet_files() {
    let small_pages = || {
        WriterProperties::builder()
            .set_write_batch_size(20)
            .set_data_page_row_count_limit(20)
    };
    let deltas = |strings| {
        small_pages()
            .set_writer_version(WriterVersion::PARQUET_2_0)
            .set_dictionary_enabled(false)
            .set_column_encoding("c2".into(), strings)
    };
    for properties in [
        small_pages().set_compression(Compression::SNAPPY),
        small_pages()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_bloom_filter_max_ndv(100)
            .set_bloom_filter_enabled(true),
        deltas(Encoding::DELTA_BYTE_ARRAY),
        deltas(Encoding::DELTA_LENGTH_BYTE_ARRAY),
    ] {
        let good = file(properties.build());
        for filter in [json!("opaque"), test(0, "in", &[5, 50])] {
            let executor = Executor::default();
            fuzz(&good, |bytes| {
                reads(
                    &executor,
                    &filter,
                    &split(&executor.files.put("data", bytes), json!({})),
                )
            });
        }
    }
}

/// Inline, since no checksum then stops the damage short of the parser.
#[test]
fn deletion_vectors_of_either_layout() {
    let mut low = roaring::RoaringBitmap::from_iter((3..40).chain([50, 70_000]));
    low.optimize();
    let bitmap = RoaringTreemap::from_bitmaps([(0, low), (1, [0].into())]);
    let mut portable = vec![0xD1, 0xD3, 0x39, 0x64];
    bitmap.serialize_into(&mut portable).unwrap();
    let executor = Executor::default();
    let data = executor
        .files
        .put("data", file(WriterProperties::default()));
    for good in [portable, old_layout(&bitmap)] {
        fuzz(&good, |body| {
            let source =
                json!({"inline": {"body": hex::encode(body), "cardinality": bitmap.len()}});
            reads(
                &executor,
                &json!("opaque"),
                &split(
                    &data,
                    json!({"deletes": [{"delta_vector": {"source": source, "keeps_its_rows": false}}]}),
                ),
            )
        });
    }
}

#[test]
fn descriptions_of_splits() {
    let executor = Executor::default();
    let data = executor
        .files
        .put("data", file(WriterProperties::default()));
    let mut deletes = executor.files.put_vector([3, 17]);
    let keys = json!([{"delete": {"file": data, "rows": 60}, "sequence": 2}]);
    let equality =
        json!({"scope": [], "key": [field(1, "long")], "data_sequence": 1, "files": keys});
    deletes
        .as_array_mut()
        .unwrap()
        .push(json!({"equality": equality}));
    let generated = json!({"99": {"row_id": 1000}});
    let good = split(&data, json!({"deletes": deletes, "generated": generated}));

    fuzz_json(&good.to_string(), |text| {
        let mut scan = executor.scan(&fields(), 25);
        scan.open_split(text).is_ok()
            && std::iter::from_fn(|| scan.next_batch().transpose())
                .take(100)
                .all(|batch| batch.is_ok())
    });
}

#[test]
fn descriptions_of_scans() {
    let executor = Executor::default();
    let data = executor
        .files
        .put("data", file(WriterProperties::default()));
    let variants = json!({"reads_shredded": true, "paths": {}});
    let scan = json!({"id": "scan", "fields": fields(), "batch_rows": 25, "variants": variants})
        .to_string();
    let key = json!({"value": {"column": [0]}, "descending": true, "nulls_first": false});
    let mut filter = hinted(&test(0, "gt", &[5]));
    filter["conditions"] = json!([call(json!("coalesce"), &[test(0, "lt", &[70])])]);
    filter["top"] = json!({"limit": 3, "order": [key]});
    let filter = filter.to_string();
    let reads = |scan: &[u8], filter: &[u8]| {
        let context = Context::new(
            Arc::clone(&executor.files) as _,
            Arc::clone(&executor.budget),
        );
        Scan::new(context, Arc::clone(&executor.cache), scan, filter)
            .is_ok_and(|mut scan| read(&mut scan, &split(&data, json!({}))).is_ok())
    };

    fuzz_json(&scan, |text| reads(text, filter.as_bytes()));
    fuzz_json(&filter, |text| reads(scan.as_bytes(), text));
}

#[test]
fn descriptions_of_writes() {
    let column = Column::from(Flat::Int64(vec![1, 2, 3]));
    let bloom_filter = json!({"dictionary": false, "statistics": true, "bloom_filter_bytes": 64});
    let good = write_spec(
        &[field(1, "long")],
        json!({"defaults": bloom_filter, "page_rows": 2}),
    );

    fuzz_json(&good.to_string(), |text| {
        let executor = Executor::default();
        let written = spec::decode(text)
            .and_then(|spec| DataFiles::new(executor.budget, &Arc::default(), spec))
            .and_then(|mut files| {
                let file = files.open(Box::new(Appender(executor.files, "data")))?;
                append(&mut files, file, vec![column.clone()])?;
                files.finish(file, Partition::default())
            });
        written.is_ok()
    });
}

#[test]
fn deletion_vectors_in_puffin_files() {
    let executor = Executor::default();
    let data = executor
        .files
        .put("data", file(WriterProperties::default()));
    let deletes = executor.files.put_vector([3, 17]);
    let good = executor.files.get("dv").unwrap();
    let request = split(&data, json!({"deletes": deletes}));
    let live = read(&mut executor.scan(&fields(), 25), &request).unwrap();

    fuzz(&good, |bytes| {
        executor.files.put("dv", bytes);
        let outcome = read(&mut executor.scan(&fields(), 25), &request);
        outcome.inspect(|rows| assert_eq!(rows, &live)).is_ok()
    });
}

#[test]
fn a_schema_too_deep_for_the_stack_is_refused() {
    const DEPTH: usize = 200_000;
    // Version 1, then a list of optional groups named "g", each with the next as its one child.
    let mut footer = vec![0x15, 2, 0x19, 0xFC];
    footer.extend([
        DEPTH as u8 | 0x80,
        (DEPTH >> 7) as u8 | 0x80,
        (DEPTH >> 14) as u8,
    ]);
    footer.extend([0x35, 2, 0x18, 1, b'g', 0x15, 2, 0].repeat(DEPTH));
    let bytes = [
        b"PAR1",
        &footer[..],
        &(footer.len() as u32).to_le_bytes(),
        b"PAR1",
    ]
    .concat();
    let executor = Executor::default();

    let outcome = read(
        &mut executor.scan(&fields(), 25),
        &split(&executor.files.put("data", bytes), json!({})),
    );

    assert_eq!(
        outcome.unwrap_err().to_string(),
        "data: the file's columns nest more than 256 deep"
    );
}
