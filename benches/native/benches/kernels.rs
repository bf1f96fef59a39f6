//! Serac's compress kernels against `arrow_select::filter`, on one batch under one mask.
//!
//! Arrow gets its best case: the mask is studied once outside the timing, as a reader of many
//! columns would do. Masks rotate, so that the branch predictor cannot learn one.

#![allow(
    missing_docs,
    clippy::unwrap_used,
    reason = "a benchmark has no callers"
)]

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use arrow_array::types::UInt32Type;
use arrow_array::{
    Array, BooleanArray, Decimal128Array, DictionaryArray, Int32Array, Int64Array,
    LargeBinaryArray, UInt32Array,
};
use arrow_select::filter::{FilterBuilder, FilterPredicate};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use serac_core::column::{Column, Flat, Values};
use serac_kernels::{Mask, Strings};

const ROWS: usize = 4096;
const MASKS: usize = 64;

fn masks(percent_deleted: u32) -> Vec<(Mask, FilterPredicate)> {
    let mut random = fastrand::Rng::with_seed(percent_deleted.into());
    let mask = |_| {
        let keep: Vec<bool> = (0..ROWS)
            .map(|_| random.u32(0..100) >= percent_deleted)
            .collect();
        let predicate = FilterBuilder::new(&BooleanArray::from(keep.clone()))
            .optimize()
            .build();
        (keep.into_iter().collect(), predicate)
    };
    (0..MASKS).map(mask).collect()
}

fn compare(criterion: &mut Criterion, name: &str, ours: impl Into<Column>, theirs: impl Array) {
    let ours = ours.into();
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(ROWS as u64));
    for percent in [0, 1, 10, 50, 100] {
        let masks = masks(percent);
        let mut next = masks.iter().cycle();
        group.bench_function(BenchmarkId::new("serac", percent), |bencher| {
            bencher.iter(|| black_box(&ours).compress(&next.next().unwrap().0));
        });
        group.bench_function(BenchmarkId::new("arrow", percent), |bencher| {
            bencher.iter(|| next.next().unwrap().1.filter(black_box(&theirs)).unwrap());
        });
    }
    group.finish();
}

fn kernels(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let numbers: Vec<i32> = (0..ROWS).map(|_| random.i32(..)).collect();
    let longs: Vec<i64> = numbers.iter().map(|&n| n.into()).collect();
    let wide: Vec<i128> = numbers.iter().map(|&n| n.into()).collect();
    let bits: Vec<bool> = numbers.iter().map(|n| n % 2 == 0).collect();
    let texts: Vec<Vec<u8>> = (0..ROWS)
        .map(|_| vec![b'x'; random.usize(10..44)])
        .collect();
    let keys: Vec<u32> = (0..ROWS).map(|_| random.u32(..ROWS as u32)).collect();
    let strings = Flat::Bytes(Strings::from_iter(&texts));
    let arrow_strings = LargeBinaryArray::from_iter_values(&texts);

    compare(
        criterion,
        "4 bytes",
        Flat::Int32(numbers.clone()),
        Int32Array::from(numbers),
    );
    compare(
        criterion,
        "8 bytes",
        Flat::Int64(longs.clone()),
        Int64Array::from(longs),
    );
    compare(
        criterion,
        "16 bytes",
        Flat::Int128(wide.clone()),
        Decimal128Array::from(wide),
    );
    compare(
        criterion,
        "bits",
        Flat::Bits(bits.iter().copied().collect()),
        BooleanArray::from(bits),
    );
    compare(criterion, "strings", strings.clone(), arrow_strings.clone());
    compare(
        criterion,
        "dictionary keys",
        Values::Dictionary {
            keys: keys.clone(),
            entries: Arc::new(strings),
        },
        DictionaryArray::<UInt32Type>::new(UInt32Array::from(keys), Arc::new(arrow_strings)),
    );
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(600));
    targets = kernels
}
criterion_main!(benches);
