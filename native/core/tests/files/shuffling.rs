//! Rows come out of a shuffle and a sort as a model says. `RandomShufflesTest` compares them with
//! Spark's, for every type.

use std::path::PathBuf;
use std::sync::Arc;

use proptest::prelude::*;
use serac_core::batch::Batch;
use serac_core::column::{Column, ColumnSet, Flat, Values};
use serac_core::memory::{Budget, Holder, Task};
use serac_core::shuffle::{Assembler, Sampler, Sorter, Splitter};
use serac_core::spec::{Distribution, KeyedSpec, ShuffleSpec};
use serac_kernels::Mask;
use serde_json::json;

use crate::fixture::{field, seeded};

/// A key, and a number that tells the rows apart.
type Row = (Option<Vec<u8>>, i64);

fn spec(descending: bool) -> KeyedSpec {
    let key = json!({
        "column": 0, "transform": "identity", "descending": descending, "nulls_first": !descending,
    });
    let fields = [field(1, "binary"), field(2, "long")];
    serde_json::from_value(json!({"fields": fields, "kept": 2, "keys": [key]})).unwrap()
}

fn batch(rows: &[Row]) -> Batch {
    let keys = rows.iter().map(|row| row.0.as_deref().unwrap_or_default());
    let keys = Column {
        values: Values::Flat(Flat::Bytes(keys.collect())),
        validity: Some(Mask::from_iter(rows.iter().map(|row| row.0.is_some()))),
    };
    let numbers = Flat::Int64(rows.iter().map(|row| row.1).collect());
    let (rows, columns) = (rows.len(), vec![keys, numbers.into()]);
    Batch::new(spec(false).fields, ColumnSet { rows, columns }).unwrap()
}

fn rows_of(batch: &Batch) -> Vec<Row> {
    let [keys, numbers] = &batch.columns[..] else {
        panic!("not two columns");
    };
    let (Values::Flat(Flat::Bytes(bytes)), Values::Flat(Flat::Int64(numbers))) =
        (&keys.values, &numbers.values)
    else {
        panic!("not flat");
    };
    let is_valid = |row| keys.validity.as_ref().is_none_or(|valid| valid.get(row));
    let row = |row| (is_valid(row).then(|| bytes.get(row).to_vec()), numbers[row]);
    (0..batch.rows).map(row).collect()
}

/// Keys with many ties and long common prefixes, and numbers of every width.
fn rows(count: usize, seed: u64) -> Vec<Row> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (shared, shift) = (random.usize(..40), random.u32(..64));
    let row = |_| {
        let mut key = vec![0; shared];
        key.extend((0..random.usize(..5)).map(|_| [0, 1, 0xFF][random.usize(..3)]));
        ((random.u8(..9) > 0).then_some(key), random.i64(..) >> shift)
    };
    (0..count).map(row).collect()
}

fn sort(sorter: &mut Sorter, rows: &[Row], batch_rows: usize) -> serac_core::Result<Vec<Row>> {
    for part in rows.chunks(batch_rows) {
        sorter.add(&batch(part), &[0, 1])?;
    }
    let mut sorted = Vec::new();
    while let Some(batch) = sorter.next_batch()? {
        sorted.extend(rows_of(&batch));
    }
    Ok(sorted)
}

/// Splits `rows`, and returns each piece with its partition.
fn split(rows: &[Row], distribution: Distribution) -> Vec<(usize, Vec<u8>)> {
    let spec = ShuffleSpec {
        rows: spec(false),
        distribution,
    };
    let mut splitter = Splitter::new(Budget::new(1 << 20), spec).unwrap();
    let mut pieces = Vec::new();
    for part in rows.chunks(700) {
        splitter.load(Arc::new(batch(part)), vec![0, 1]).unwrap();
        while let Some(partition) = splitter.advance().unwrap() {
            pieces.push((partition, splitter.piece().to_vec()));
        }
    }
    pieces
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_sort_is_stable_however_often_it_spills(
        (count, seed, descending) in (0..9000usize, any::<u64>(), any::<bool>()),
        batch_rows in 1..2000usize,
        limit in prop_oneof![Just(128usize << 10), Just(1 << 20), Just(1 << 30)],
    ) {
        let mut expected = rows(count, seed);
        let budget = Budget::new(limit);
        let mut sorter = Sorter::new(Arc::clone(&budget), spec(descending)).unwrap();

        let sorted = sort(&mut sorter, &expected, batch_rows).unwrap();

        expected.sort_by(|a, b| if descending { b.0.cmp(&a.0) } else { a.0.cmp(&b.0) });
        prop_assert_eq!(sorted, expected);
        prop_assert!(count < 5000 || (sorter.spilled_bytes() > 0) == (limit < 1 << 30));
        drop(sorter);
        prop_assert_eq!(budget.held(Holder::Task), 0);
    }

    #[test]
    fn ranges_follow_each_other_and_keep_their_rows_in_order(
        count in 1..3000usize,
        seed in any::<u64>(),
        ranges in 1..20usize,
    ) {
        let (rows, budget) = (rows(count, seed), Budget::new(1 << 20));
        let mut sampler = Sampler::new(&budget, spec(false), ranges, seed).unwrap();
        rows.chunks(100).for_each(|part| sampler.add(&batch(part), &[0, 1]).unwrap());
        let mut bounds = sampler.sample().keys.clone();
        prop_assert_eq!((sampler.sample().rows, bounds.len()), (count as u64, ranges.min(count)));
        bounds.sort_by(|a, b| a.0.cmp(&b.0));

        let pieces = split(&rows, Distribution::Range(bounds));

        let mut received = Vec::new();
        for partition in 0..=ranges {
            let mut assembler = Assembler::new(&budget, spec(false).fields);
            for (_, piece) in pieces.iter().filter(|piece| piece.0 == partition) {
                assembler.add(piece).unwrap();
            }
            let mut range = assembler.next_batch().unwrap().as_ref().map_or(vec![], rows_of);
            range.sort_by(|a, b| a.0.cmp(&b.0));
            received.extend(range);
        }
        let mut expected = rows;
        expected.sort_by(|a, b| a.0.cmp(&b.0));
        prop_assert_eq!(received, expected);
    }
}

#[test]
fn a_piece_that_is_cut_short_or_too_long_is_refused() {
    let (_, piece) = split(&rows(20, 1), Distribution::Range(Vec::new())).remove(0);
    let add = |bytes: &[u8]| Assembler::new(&Budget::new(1 << 20), spec(false).fields).add(bytes);

    assert!(add(&piece).is_ok());
    assert!((0..piece.len()).all(|len| add(&piece[..len]).is_err()));
    assert!(add(&[&piece[..], &[0]].concat()).is_err());
}

#[test]
fn a_spill_that_fails_names_its_folder() {
    struct WithoutDisk;
    impl Task for WithoutDisk {
        fn id(&self) -> i64 {
            1
        }

        fn spill_folder(&self) -> serac_core::Result<PathBuf> {
            Ok("/no/such/folder".into())
        }
    }
    let mut sorter =
        Sorter::new(Budget::new(128 << 10).for_task(WithoutDisk), spec(false)).unwrap();

    let error = sort(&mut sorter, &rows(9000, 1), 500).unwrap_err();

    let message = error.to_string();
    assert!(
        message.starts_with("a sort's spill file in /no/such/folder: "),
        "{message}"
    );
}
