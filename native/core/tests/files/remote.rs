//! Reading ahead on remote storage changes no row, and fetches no byte twice.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parquet::file::properties::WriterProperties;
use serde_json::{Value, json};

use crate::fixture::{Executor, call, field, read, split, test, write};

const ROWS: i64 = 60_000;

fn remote() -> (Executor, Vec<u8>) {
    let executor = Executor::default();
    executor.files.is_remote.store(true, Relaxed);
    // Small enough for each column to take several reads.
    executor.budget.set_limit(1 << 20);
    let rows: Vec<_> = (0..ROWS)
        .map(|n| vec![json!(n), json!(n % 1000 * 7)])
        .collect();
    let properties = WriterProperties::builder()
        .set_data_page_row_count_limit(1000)
        .set_dictionary_page_size_limit(10_000)
        .set_write_batch_size(500);
    (
        executor,
        write(
            "message m { optional int64 c1 = 1; optional int64 c2 = 2; }",
            &[&rows],
            properties.build(),
        ),
    )
}

fn fields() -> [Value; 2] {
    [field(1, "long"), field(2, "long")]
}

#[test]
fn each_byte_is_fetched_once_at_most() {
    for (filter, rows) in [
        (call(json!("and"), &[]), ROWS),
        (test(0, "in", &[40_000]), 1),
        (test(1, "in", &[7]), 60),
        (test(1, "in", &[8]), 0),
    ] {
        let (executor, bytes) = remote();
        let request = split(&executor.files.put("data", bytes), json!({}));

        let found = read(
            &mut executor.filtered_scan(&fields(), 4096, &filter),
            &request,
        )
        .unwrap();

        assert_eq!(found.len() as i64, rows);
        let mut reads = executor.files.reads_of("data");
        reads.sort_by_key(|range| range.start);
        assert!(reads.is_sorted_by(|a, b| a.end <= b.start), "{reads:?}");
    }
}

#[test]
fn a_split_opened_ahead_gives_its_rows_or_its_error_in_turn() {
    let (executor, bytes) = remote();
    executor.budget.set_limit(1 << 30);
    // Each split's third column is a constant, by which the filter takes one, all or no rows.
    let good = |constant: i64| {
        let constant = json!({"constant": {"value": hex::encode(constant.to_le_bytes())}});
        let generated = json!({"generated": {"3": constant}});
        split(&executor.files.put("data", bytes.clone()), generated)
    };
    let splits = [
        good(1),
        split(&executor.files.put("bad", vec![0; 50]), json!({})),
        good(2),
        good(0),
    ];
    let last_row = call(
        json!("and"),
        &[test(2, "in", &[1]), test(0, "gt_eq", &[ROWS - 1])],
    );
    let filter = call(json!("or"), &[last_row, test(2, "in", &[2])]);
    let fields = [&fields()[..], &[field(3, "long")]].concat();
    let mut scan = executor.filtered_scan(&fields, 4096, &filter);
    splits
        .iter()
        .for_each(|split| scan.expect(split.to_string().into()));

    let outcomes = splits.map(|split| read(&mut scan, &split).map(|rows| rows.len() as i64));

    assert!(
        outcomes[1]
            .as_ref()
            .unwrap_err()
            .to_string()
            .starts_with("bad: ")
    );
    assert_eq!(
        [0, 2, 3].map(|at| *outcomes[at].as_ref().unwrap()),
        [1, ROWS, 0]
    );
}

/// Three row groups of two columns, each far larger than the tail that is fetched first.
fn row_groups() -> (Executor, Value) {
    let executor = Executor::default();
    executor.files.is_remote.store(true, Relaxed);
    executor.budget.set_limit(1 << 30);
    let rows = Vec::from_iter((0..ROWS).map(|n| vec![json!(n), json!(-n)]));
    let properties = WriterProperties::builder().set_dictionary_enabled(false);
    let schema = "message m { optional int64 c1 = 1; optional int64 c2 = 2; }";
    let bytes = write(schema, &[&rows, &rows, &rows], properties.build());
    let file = executor.files.put("s3://bucket/data", bytes);
    (executor, file)
}

#[test]
fn a_row_group_that_fits_in_memory_takes_one_request() {
    let (executor, file) = row_groups();
    let deletes = json!({"deletes": executor.files.put_vector([5, 70_000])});

    let rows = read(&mut executor.scan(&fields(), 4096), &split(&file, deletes)).unwrap();

    assert_eq!(rows.len() as i64, 3 * ROWS - 2);
    assert_eq!(executor.files.reads_of("s3://bucket/data").len(), 1 + 3);
    assert_eq!(executor.files.reads_of("dv").len(), 1);
}

#[test]
fn the_next_row_group_is_fetched_before_it_is_asked_for() {
    let (executor, file) = row_groups();
    let mut scan = executor.scan(&fields(), 4096);
    scan.open_split(split(&file, json!({})).to_string().as_bytes())
        .unwrap();

    assert_eq!(scan.next_batch().unwrap().unwrap().rows, 4096);

    let (start, reads) = (Instant::now(), || {
        executor.files.reads_of("s3://bucket/data").len()
    });
    while reads() < 3 && start.elapsed() < Duration::from_secs(60) {
        std::thread::yield_now();
    }
    assert_eq!(reads(), 3, "the tail, and two of the three row groups");
}
