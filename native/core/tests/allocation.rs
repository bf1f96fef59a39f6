//! What the allocator hands out stays within the budget, whatever the files hold.
//!
//! This is a program of its own, whose tests take turns, since the allocator counts for all threads.

#![allow(clippy::unwrap_used, clippy::panic, reason = "tests fail by panicking")]

#[allow(dead_code, reason = "the other test program uses the rest")]
#[path = "files/fixture.rs"]
mod fixture;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use fixture::{Discard, Executor, append, data_files, field, split, write};
use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use peak_alloc::PeakAlloc;
use serac_core::aggregate::{Aggregation, Outcome};
use serac_core::batch::Batch;
use serac_core::column::{Column, ColumnSet, Flat, Values};
use serac_core::shuffle::Sorter;
use serac_core::spec::{KeyedSpec, Partition};
use serac_core::write::DataFiles;
use serac_core::{Fault, Result};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

const BUDGET: usize = 16 << 20;
const TEXT: &str = "message m { optional binary c1 (UTF8) = 1; }";

/// An executor with a small budget, and the allocator to itself.
fn executor() -> (Executor, MutexGuard<'static, ()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let executor = Executor::default();
    executor.budget.set_limit(BUDGET);
    (executor, turn)
}

fn allocated_by<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    (work(), ALLOCATOR.peak_usage().saturating_sub(before))
}

fn within_budget<T>(case: &str, work: impl FnOnce() -> T) -> T {
    let (outcome, bytes) = allocated_by(work);
    assert!(bytes <= BUDGET + BUDGET / 4, "{case} took {bytes} bytes");
    outcome
}

/// The number of rows, and a checksum of the strings in order.
type Digest = (usize, u32);

fn scan(executor: &Executor, fields: &[Value], request: &Value) -> Result<Digest> {
    let mut scan = executor.scan(fields, 32_768);
    scan.open_split(request.to_string().as_bytes())?;
    let (mut rows, mut checksum) = (0, crc32fast::Hasher::new());
    while let Some(batch) = scan.next_batch()? {
        rows += batch.rows;
        for row in 0..batch.rows {
            let strings = batch.columns.iter().map(|column| string(column, row));
            strings.for_each(|string| checksum.update(string));
        }
    }
    Ok((rows, checksum.finalize()))
}

fn string(column: &Column, row: usize) -> &[u8] {
    let is_null = column
        .validity
        .as_ref()
        .is_some_and(|valid| !valid.get(row));
    let (values, index) = match &column.values {
        Values::Flat(values) => (values, row),
        Values::Dictionary { keys, entries } => (&**entries, keys[row] as usize),
        _ => return &[],
    };
    match values {
        Flat::Bytes(strings) if !is_null => strings.get(index),
        _ => &[],
    }
}

fn digest<'a>(rows: impl IntoIterator<Item = &'a Vec<Value>>) -> Digest {
    let (mut count, mut checksum) = (0, crc32fast::Hasher::new());
    for row in rows {
        count += 1;
        let strings = row.iter().filter_map(Value::as_str);
        strings.for_each(|string| checksum.update(string.as_bytes()));
    }
    (count, checksum.finalize())
}

fn plain() -> WriterPropertiesBuilder {
    WriterProperties::builder().set_dictionary_enabled(false)
}

fn one_page() -> WriterPropertiesBuilder {
    plain()
        .set_data_page_size_limit(1 << 30)
        .set_data_page_row_count_limit(1 << 30)
}

/// Short strings and nulls, with 30 MB of long strings next to each other.
fn skewed() -> Vec<Vec<Value>> {
    let text = |row: usize| match row {
        9000..9300 => json!(format!("{row}, ").repeat(17_000)),
        _ => json!((!row.is_multiple_of(9)).then(|| row.to_string())),
    };
    (0..20_000).map(|row| vec![text(row)]).collect()
}

#[test]
fn a_run_of_long_strings_among_short_ones() {
    let ((executor, _turn), rows) = (executor(), skewed());
    let zstd = Compression::ZSTD(Default::default());
    let version_2 = one_page().set_writer_version(WriterVersion::PARQUET_2_0);
    let deletes = json!({"deletes": executor.files.put_vector((0..20_000).step_by(7))});
    let expected = digest(rows.chunks(7).flat_map(|rows| &rows[1..]));
    for (case, properties) in [
        ("small pages", plain().set_write_batch_size(4)),
        ("one page", one_page()),
        ("zstd", one_page().set_compression(zstd)),
        ("Snappy", one_page().set_compression(Compression::SNAPPY)),
        (
            "gzip",
            one_page().set_compression(Compression::GZIP(Default::default())),
        ),
        (
            "version 2",
            version_2
                .set_encoding(Encoding::PLAIN)
                .set_compression(zstd),
        ),
    ] {
        let file = executor
            .files
            .put("data", write(TEXT, &[&rows], properties.build()));
        for is_remote in [false, true] {
            executor.files.is_remote.store(is_remote, Relaxed);
            let request = split(&file, deletes.clone());
            let found = within_budget(case, || scan(&executor, &[field(1, "string")], &request));
            assert_eq!(found.unwrap(), expected, "{case}");
        }
    }
}

#[test]
fn a_damaged_page_that_is_spilled_is_an_error() {
    let ((executor, _turn), rows) = (executor(), skewed());
    let properties = one_page().set_compression(Compression::SNAPPY);
    let mut bytes = write(TEXT, &[&rows], properties.build());
    let middle = bytes.len() / 2;
    bytes[middle..middle + 1000].fill(0xFF);
    let request = split(&executor.files.put("data", bytes), json!({}));

    let error = scan(&executor, &[field(1, "string")], &request).unwrap_err();
    assert!(matches!(error.fault, Fault::Corrupt(_)), "{error}");
}

#[test]
fn strings_that_share_a_long_prefix() {
    let ((executor, _turn), prefix) = (executor(), "x".repeat(20_000));
    let rows: Vec<_> = (0..2000)
        .map(|n| vec![json!(format!("{prefix}{n}"))])
        .collect();
    let properties = one_page().set_encoding(Encoding::DELTA_BYTE_ARRAY);
    let file = executor
        .files
        .put("data", write(TEXT, &[&rows], properties.build()));

    let request = split(&file, json!({}));
    let found = within_budget("", || scan(&executor, &[field(1, "string")], &request));
    assert_eq!(found.unwrap(), digest(&rows));
}

#[test]
fn long_strings_of_a_dictionary_as_the_keys_of_equality_deletes() {
    let (executor, _turn) = executor();
    let row = |n: usize| vec![json!(["a", "b"].get(n % 3).map(|text| text.repeat(20_000)))];
    let rows: Vec<_> = (0..3000).map(row).collect();
    let put = |path, rows: &[Vec<Value>]| {
        let bytes = write(TEXT, &[rows], WriterProperties::default());
        executor.files.put(path, bytes)
    };
    let keys = json!({"delete": {"file": put("keys", &rows[..1]), "rows": 1}, "sequence": 2});
    let fields = [field(1, "string")];
    let deletes = json!({"scope": [], "key": fields, "data_sequence": 1, "files": [keys]});

    let request = split(
        &put("data", &rows),
        json!({"deletes": [{"equality": deletes}]}),
    );
    let found = within_budget("", || scan(&executor, &fields, &request));
    assert_eq!(
        found.unwrap(),
        digest(rows.iter().filter(|row| **row != rows[0]))
    );
}

#[test]
fn a_value_larger_than_the_budget_is_read_alone() {
    let (executor, _turn) = executor();
    let len = |row| if row == 500 { 2 * BUDGET } else { 5 };
    let rows: Vec<_> = (0..1000)
        .map(|row| vec![json!("x".repeat(len(row)))])
        .collect();
    let file = executor
        .files
        .put("data", write(TEXT, &[&rows], one_page().build()));

    let mut scan = executor.scan(&[field(1, "string")], 4096);
    let request = split(&file, json!({})).to_string();
    scan.open_split(request.as_bytes()).unwrap();
    let mut seen = 0;
    while let Some(batch) = scan.next_batch().unwrap() {
        let has_it = (seen..seen + batch.rows).contains(&500);
        assert_eq!(string(&batch.columns[0], 0).len(), len(seen));
        assert!(!has_it || batch.rows == 1);
        seen += batch.rows;
    }
    assert_eq!(seen, 1000);
}

/// A file of string columns, each of which is one page of about 300 KB.
fn columns(executor: &Executor, count: i32) -> (Vec<Value>, Value, Digest) {
    let row = |n: i32| {
        (1..=count)
            .map(|id| json!((n * id).to_string() + &" ".repeat(300)))
            .collect()
    };
    let rows: Vec<Vec<_>> = (0..1000).map(row).collect();
    let schema = (1..=count).map(|id| format!("optional binary c{id} (UTF8) = {id};"));
    let schema = format!("message m {{ {} }}", schema.collect::<String>());
    let properties = one_page().set_compression(Compression::ZSTD(Default::default()));
    let file = executor
        .files
        .put("data", write(&schema, &[&rows], properties.build()));
    let fields = (1..=count).map(|id| field(id, "string")).collect();
    (fields, split(&file, json!({})), digest(&rows))
}

#[test]
fn more_columns_than_the_budget_holds_pages_of() {
    let (executor, _turn) = executor();
    let (fields, request, expected) = columns(&executor, 120);
    for is_remote in [false, true] {
        executor.files.is_remote.store(is_remote, Relaxed);
        let found = within_budget("", || scan(&executor, &fields, &request));
        assert_eq!(found.unwrap(), expected);
    }
}

/// Runs `work` in this many tasks at once.
fn in_tasks(executor: &Executor, count: i64, work: impl Fn(&Executor) + Sync) {
    executor.budget.set_tasks(count as usize);
    thread::scope(|scope| {
        for id in 0..count {
            let (mut task, work) = (executor.clone(), &work);
            task.budget = executor.budget.for_task(id);
            scope.spawn(move || work(&task));
        }
    });
}

#[test]
fn more_readers_than_the_budget_holds() {
    let (executor, _turn) = executor();
    let (fields, request, expected) = columns(&executor, 6);
    let read = |task: &Executor| assert_eq!(scan(task, &fields, &request).unwrap(), expected);
    within_budget("", || in_tasks(&executor, 32, read));
}

fn writer(executor: &Executor, fields: &[Value]) -> DataFiles {
    let icebergs_defaults = json!({
        "dictionary_bytes": 2 << 20, "row_group_bytes": 128 << 20, "min_check_rows": 100,
    });
    data_files(&executor.budget, fields, icebergs_defaults)
}

#[test]
fn more_tasks_that_read_and_write_than_the_budget_holds() {
    let (executor, _turn) = executor();
    let (fields, request, (rows, _)) = columns(&executor, 6);
    let copy = |task: &Executor| {
        let (mut scan, mut files) = (task.scan(&fields, 4096), writer(task, &fields));
        scan.open_split(request.to_string().as_bytes()).unwrap();
        let (file, mut written) = (files.open(Box::new(Discard)).unwrap(), 0);
        while let Some(batch) = scan.next_batch().unwrap() {
            written += append(&mut files, file, batch.columns).unwrap();
        }
        files.finish(file, Partition::default()).unwrap();
        assert_eq!(written, rows);
    };
    within_budget("", || in_tasks(&executor, 16, copy));
}

#[test]
fn a_wide_file_whose_buffers_all_double_at_once() {
    let (executor, _turn) = executor();
    let fields: Vec<_> = (1..=200).map(|id| field(id, "long")).collect();
    within_budget("", || {
        let mut files = writer(&executor, &fields);
        let file = files.open(Box::new(Discard)).unwrap();
        for first in (0..6000).step_by(200) {
            let column = Column::from(Flat::Int64((first..first + 200).collect()));
            append(&mut files, file, vec![column; fields.len()]).unwrap();
        }
        files.finish(file, Partition::default()).unwrap();
    });
}

#[test]
fn a_batch_of_keys_to_long_strings_is_written_in_steps() {
    let ((executor, _turn), mut random) = (executor(), fastrand::Rng::with_seed(1));
    // It is too long for the file's dictionary, so each row gets a copy: 60 MB in all.
    let noise: Vec<u8> = std::iter::repeat_with(|| random.u8(..))
        .take(3 << 20)
        .collect();
    let column = Column::from(Values::Dictionary {
        keys: vec![0; 20],
        entries: Arc::new(Flat::Bytes([noise].into_iter().collect())),
    });
    executor.budget.set_limit(2 * BUDGET);
    let (written, bytes) = allocated_by(|| {
        let mut files = writer(&executor, &[field(1, "binary")]);
        let file = files.open(Box::new(Discard)).unwrap();
        append(&mut files, file, vec![column]).unwrap()
    });
    assert_eq!(written, 20);
    assert!(bytes <= 2 * BUDGET + BUDGET / 2, "it took {bytes} bytes");
}

/// The groups alone would take three times the budget, and the projection copies each string.
#[test]
fn an_aggregate_of_many_long_keys() {
    const GROUPS: usize = 120_000;
    let (executor, _turn) = executor();
    let key = |row: usize| json!(format!("{:400}", row % GROUPS));
    let rows: Vec<_> = (0..GROUPS + 500).map(|row| vec![key(row)]).collect();
    let properties = plain().set_compression(Compression::SNAPPY);
    let file = write(TEXT, &[&rows], properties.build());
    let request = split(&executor.files.put("data", file), json!({})).to_string();
    let (text, column) = (field(1, "string"), json!({"column": [0]}));
    let copy = json!({"call": {"function": "coalesce", "arguments": [column], "type": "string"}});
    let spec = json!({
        "values": {"input": [text], "expressions": [copy], "output": [text]},
        "keys": [0],
        "buffers": ["count_rows", {"max": 0}],
        "output": [text, field(2, "long"), text],
    });

    let counted = within_budget("the aggregate", || -> Result<i64> {
        let spec = serac_core::spec::decode(spec.to_string().as_bytes())?;
        let mut groups = Aggregation::new(Arc::clone(&executor.budget), spec)?;
        let (mut scan, mut counted) = (executor.scan(&[field(1, "string")], 32_768), 0);
        scan.open_split(request.as_bytes())?;
        loop {
            let batch = scan.next_batch()?;
            let outcome = batch.as_ref().map(|batch| groups.add(batch)).transpose()?;
            while outcome != Some(Outcome::Added)
                && let Some(result) = groups.next_batch()?
            {
                let Values::Flat(Flat::Int64(counts)) = &result.columns[1].values else {
                    panic!("the counts are not longs");
                };
                counted += counts.iter().sum::<i64>();
            }
            if batch.is_none() {
                return Ok(counted);
            }
        }
    });
    assert_eq!(counted.unwrap(), rows.len() as i64);
}

#[test]
fn a_sort_of_many_times_its_budget_stays_within_it() {
    let (executor, _turn) = executor();
    // The long values all come first in the order, and so meet in the same batches.
    for (case, usual, long) in [("narrow rows", 0, 0), ("a few long rows", 60, 200_000)] {
        let key = json!({
            "column": 0, "transform": "identity", "descending": false, "nulls_first": true,
        });
        let fields = [field(1, "long"), field(2, "binary")];
        let spec = || {
            let spec = json!({"fields": fields, "kept": 2, "keys": [key]});
            serde_json::from_value::<KeyedSpec>(spec).unwrap()
        };
        let rows = within_budget(case, || {
            let mut sorter = Sorter::new(Arc::clone(&executor.budget), spec()).unwrap();
            for _ in 0..200 {
                let texts = (0..3000).map(|row| vec![7; if row == 0 { long } else { usual }]);
                let columns = [
                    Flat::Int64((0..3000).collect()),
                    Flat::Bytes(texts.collect()),
                ];
                let (rows, columns) = (3000, columns.map(Column::from).into());
                let batch = Batch::new(spec().fields, ColumnSet { rows, columns }).unwrap();
                sorter.add(&batch, &[0, 1]).unwrap();
            }
            let batches = std::iter::from_fn(|| sorter.next_batch().unwrap());
            batches.map(|batch| batch.rows).sum::<usize>()
        });
        assert_eq!(rows, 600_000);
    }
}
