//! What the writers produce, read back by the `parquet` and `roaring` crates.

use std::sync::Arc;

use bytes::Bytes;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use proptest::prelude::*;
use roaring::RoaringTreemap;
use serac_core::column::{Column, Flat};
use serac_core::memory::{Budget, Holder};
use serac_core::spec::Partition;
use serac_core::write::Vectors;
use serde_json::{Value, json};

use crate::decoding::{fields, rows, schema};
use crate::fixture::{Appender, Executor, append, data_files, field, seeded, split, write};

/// Copies the file `data` to `copy` batch by batch, as a compaction does.
fn rewrite(executor: &Executor, budget: &Arc<Budget>, batch_rows: usize, settings: Value) -> Value {
    let mut columns = fields()[..3].to_vec();
    columns[2]["type"]["list"]["name"] = "element".into();
    let mut files = data_files(budget, &columns, settings);
    let file = files
        .open(Box::new(Appender(Arc::clone(&executor.files), "copy")))
        .unwrap();

    let mut scan = executor.scan(&columns, batch_rows);
    scan.open_split(
        split(&json!({"path": "data", "size": 0}), json!({}))
            .to_string()
            .as_bytes(),
    )
    .unwrap();
    while let Some(batch) = scan.next_batch().unwrap() {
        assert_eq!(append(&mut files, file, batch.columns).unwrap(), batch.rows);
        assert!(budget.held(Holder::Task) <= budget.limit());
    }
    json!(files.finish(file, Partition::default()).unwrap())
}

fn records(executor: &Executor, path: &str) -> Vec<String> {
    let reader = SerializedFileReader::new(Bytes::from(executor.files.get(path).unwrap())).unwrap();
    reader
        .get_row_iter(None)
        .unwrap()
        .map(|row| row.unwrap().to_string())
        .collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_copy_has_the_same_records_and_true_metrics(
        rows in rows(),
        batch_rows in 1..200usize,
        page_rows in 1..90usize,
        page_bytes in 1..2000usize,
        dictionary_bytes in 1..400usize,
        row_group_bytes in 500..20_000usize,
        page_version in "v[12]",
        codec in "lz4|lz4_raw|snappy|uncompressed",
    ) {
        let executor = Executor::default();
        executor.files.put("data", write(&schema(), &[&rows], WriterProperties::default()));
        let settings = json!({
            "page_rows": page_rows, "page_bytes": page_bytes, "dictionary_bytes": dictionary_bytes,
            "row_group_bytes": row_group_bytes, "page_version": page_version, "codec": codec,
        });
        let report = rewrite(&executor, &executor.budget, batch_rows, settings);
        prop_assert_eq!(records(&executor, "copy"), records(&executor, "data"));

        let numbers = rows.iter().filter_map(|row| row[0].as_i64());
        let bounds = numbers.clone().min().zip(numbers.clone().max());
        let hex = |n: i64| hex::encode(n.to_le_bytes());
        let bounds = bounds.map(|(min, max)| json!({"lower": hex(min), "upper": hex(max)}));
        prop_assert_eq!(&report["columns"][0]["bounds"], &json!(bounds));
        prop_assert_eq!(&report["columns"][0]["nulls"], rows.len() - numbers.count());
        prop_assert_eq!(&report["size"], executor.files.get("copy").unwrap().len());
    }
}

#[test]
fn a_row_group_larger_than_memory_is_spilled_and_stays_whole() {
    let executor = Executor::default();
    let scattered = |n: i64| n.wrapping_mul(0x9E37_79B9_7F4A_7C15u64.cast_signed());
    let row = |n: i64| {
        vec![
            json!(scattered(n)),
            json!(format!("{:x}", scattered(-n))),
            json!([n]),
        ]
    };
    let rows: Vec<_> = (0..40_000).map(row).collect();
    executor.files.put(
        "data",
        write(&schema(), &[&rows], WriterProperties::default()),
    );

    let report = rewrite(&executor, &Budget::new(300_000), 1000, json!({}));
    assert!(report["size"].as_u64().unwrap() > 600_000);
    assert_eq!(report["split_offsets"], json!([4]));
    assert_eq!(records(&executor, "copy"), records(&executor, "data"));
}

/// Values repeat, so dictionaries pay at first, and go on growing.
#[test]
fn many_open_files_keep_within_the_budget_and_keep_their_row_groups() {
    let (executor, budget) = (Executor::default(), Budget::new(1 << 20));
    let mut files = data_files(
        &budget,
        &[1, 2, 3, 4].map(|id| field(id, "long")),
        json!({}),
    );
    let open = |path| files.open(Box::new(Appender(Arc::clone(&executor.files), path)));
    let paths = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let ids = paths.map(open).map(Result::unwrap);

    let value = |id: i32, row: i64| i64::from(id) * 1_000_000 + row / 4;
    for first in (0..20_000).step_by(100) {
        for id in ids {
            let values = (first..first + 100).map(|row| value(id, row));
            let column = Column::from(Flat::Int64(values.collect()));
            append(&mut files, id, vec![column; 4]).unwrap();
        }
    }
    assert!(budget.peak() <= budget.limit());
    for (id, path) in ids.into_iter().zip(paths) {
        let report = json!(files.finish(id, Partition::default()).unwrap());
        assert_eq!(report["split_offsets"], json!([4]));
        let expected = (0..20_000).map(|row| value(id, row));
        let expected = expected.map(|n| format!("{{c1: {n}, c2: {n}, c3: {n}, c4: {n}}}"));
        assert!(expected.eq(records(&executor, path)));
    }
}

/// The footers of ten files of one number column, each written 20 rows at a time.
fn footers_under_pressure(settings: Value) -> Vec<ParquetMetaData> {
    let (executor, budget) = (Executor::default(), Budget::new(40_000));
    let mut files = data_files(&budget, &fields()[..1], settings);
    let paths = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let open = |path| files.open(Box::new(Appender(Arc::clone(&executor.files), path)));
    let ids = paths.map(open).map(Result::unwrap);
    for first in (0..4000).step_by(20) {
        let column = Column::from(Flat::Int64((first..first + 20).collect()));
        for id in ids {
            append(&mut files, id, vec![column.clone()]).unwrap();
        }
    }
    let footer = |(id, path)| {
        files.finish(id, Partition::default()).unwrap();
        let bytes = Bytes::from(executor.files.get(path).unwrap());
        SerializedFileReader::new(bytes).unwrap().metadata().clone()
    };
    ids.into_iter().zip(paths).map(footer).collect()
}

#[test]
fn bloom_filters_make_no_slivers_of_row_groups() {
    let column = json!({"dictionary": false, "statistics": true, "bloom_filter_bytes": 8192});
    for footer in footers_under_pressure(json!({"defaults": column})) {
        assert_eq!(footer.num_row_groups(), 1);
    }
}

/// A container changes its form at 4,096 values, and a reader tells the form by that count alone.
#[test]
fn vectors_read_back_around_the_size_where_containers_change() {
    for (count, step, first) in [4095, 4096, 4097]
        .into_iter()
        .flat_map(|n| [(n, 1, 0), (n, 2, 0), (n, 7, 65_539)])
    {
        let positions: Vec<i64> = (first..).step_by(step).take(count).collect();
        for part in [count, 2048, 10] {
            let mut vectors = Vectors::new(&Budget::new(1 << 20));
            positions
                .chunks(part)
                .for_each(|part| vectors.add(&vec![0; part.len()], part).unwrap());
            let blob = vectors.take(0).unwrap();
            let reread = RoaringTreemap::deserialize_from(&blob[8..]).unwrap();
            assert!(
                reread
                    .iter()
                    .eq(positions.iter().map(|&p| p.cast_unsigned())),
                "{count} by {step}"
            );
        }
    }
}
