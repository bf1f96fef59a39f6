//! One file's deletion vector: writing it, decoding it, and making its masks against a lookup for
//! each row.

#![allow(
    missing_docs,
    clippy::unwrap_used,
    reason = "a benchmark has no callers"
)]

use std::time::Duration;

use bytes::Bytes;
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use roaring::RoaringTreemap;
use serac_core::deletes::{decode_vector, encode_vector};
use serac_core::memory::Budget;
use serac_core::write::Vectors;
use serac_kernels::Mask;

const ROWS: u64 = 3_000_000;
const BATCH: u64 = 4096;

fn deletion_vectors(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("deletion vector");
    group.throughput(Throughput::Elements(ROWS));
    let batches = || {
        (0..ROWS)
            .step_by(BATCH as usize)
            .map(|start| start..start + BATCH)
    };
    for percent in [1, 10, 50] {
        let mut random = fastrand::Rng::with_seed(percent);
        let bitmap: RoaringTreemap = (0..ROWS).filter(|_| random.u64(0..100) < percent).collect();
        let blob = Bytes::from(encode_vector(&bitmap).unwrap());
        let deleted: Vec<i64> = bitmap.iter().map(|position| position as i64).collect();
        let positions = decode_vector(blob.clone()).unwrap();

        group.bench_function(BenchmarkId::new("collect and encode", percent), |bencher| {
            let (budget, files) = (Budget::new(usize::MAX), vec![0; BATCH as usize]);
            bencher.iter(|| {
                let mut vectors = Vectors::new(&budget);
                for part in deleted.chunks(files.len()) {
                    vectors.add(&files[..part.len()], part).unwrap();
                }
                vectors.take(0).unwrap()
            });
        });
        group.bench_function(BenchmarkId::new("decode", percent), |bencher| {
            bencher.iter(|| decode_vector(blob.clone()).unwrap());
        });
        group.bench_function(BenchmarkId::new("mask by container", percent), |bencher| {
            bencher.iter(|| {
                batches()
                    .map(|rows| positions.mask(rows).count())
                    .sum::<usize>()
            });
        });
        group.bench_function(BenchmarkId::new("mask by lookup", percent), |bencher| {
            let mask =
                |rows: std::ops::Range<u64>| rows.map(|row| bitmap.contains(row)).collect::<Mask>();
            bencher.iter(|| batches().map(|rows| mask(rows).count()).sum::<usize>());
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = deletion_vectors
}
criterion_main!(benches);
