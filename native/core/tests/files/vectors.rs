//! Deletion vector blobs, and the masks made from them.

use std::path::PathBuf;

use proptest::prelude::*;
use roaring::{RoaringBitmap, RoaringTreemap};
use serac_core::deletes::decode_vector;
use serac_core::positions::Positions;

use crate::fixture::{framed, seeded, vector_blob};

fn listed(positions: &Positions, rows: std::ops::Range<u64>) -> Vec<u64> {
    positions
        .mask(rows.clone())
        .ones()
        .map(|row| rows.start + row as u64)
        .collect()
}

/// Checks the mask of every container against the `roaring` crate's own iteration.
fn checked(positions: &Positions) -> Vec<u64> {
    let expected: Vec<u64> = positions.to_bitmap().unwrap().iter().collect();
    let mut containers: Vec<u64> = expected
        .iter()
        .map(|position| position >> 16 << 16)
        .collect();
    containers.dedup();
    let found: Vec<u64> = containers
        .iter()
        .flat_map(|&first| listed(positions, first..first + 65_536))
        .collect();
    assert_eq!(found, expected);
    assert_eq!(positions.len(), found.len() as u64);
    found
}

#[test]
fn bitmaps_of_other_writers_read_right() {
    let default = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus");
    let folder = std::env::var_os("SERAC_CORPUS")
        .map_or_else(default, PathBuf::from)
        .join("bitmaps");
    if !folder.is_dir() {
        return eprintln!("skipped: no corpus at {}", folder.display());
    }
    let bytes = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let blob = |name| checked(&decode_vector(bytes(name).into()).unwrap());
    let bare = |name| checked(&Positions::deserialize(bytes(name).into()).unwrap());

    assert!(blob("empty-position-index.bin").is_empty());
    assert_eq!(
        blob("small-alternating-values-position-index.bin"),
        [1, 3, 5, 7, 9]
    );
    assert_eq!(
        blob("small-and-large-values-position-index.bin"),
        [100, 101, 2_147_483_747, 2_147_483_748]
    );
    assert_eq!(
        blob("all-container-types-position-index.bin").len(),
        132_561
    );
    assert!(bare("64mapempty.bin").is_empty());
    assert_eq!(bare("64map32bitvals.bin"), Vec::from_iter(0..10));
    assert_eq!(bare("64mapspreadvals.bin").len(), 100);
    assert_eq!(bare("bitmap64.bin").len(), 1_032_769);
    assert_eq!(bare("portable_bitmap64.bin").len(), 188_424);
}

#[test]
fn each_kind_of_damage_is_named() {
    let good = vector_blob(&[1, 2, 3].into());
    let cause = |blob: Vec<u8>| decode_vector(blob.into()).unwrap_err().to_string();
    let flipped = |at: usize| {
        good.iter()
            .enumerate()
            .map(|(i, byte)| byte ^ u8::from(i == at))
            .collect()
    };
    assert!(cause(flipped(3)).contains("length"));
    assert!(cause(flipped(4)).contains("magic"));
    for at in 8..good.len() {
        assert!(cause(flipped(at)).contains("CRC"));
    }
    for len in 0..good.len() {
        assert!(cause(good[..len].to_vec()).contains("length"));
    }
}

#[test]
fn keys_must_rise() {
    for keys in [[1u32, 0], [0, 0]] {
        let mut serialized = 2u64.to_le_bytes().to_vec();
        for key in keys {
            serialized.extend(key.to_le_bytes());
            RoaringBitmap::from([7])
                .serialize_into(&mut serialized)
                .unwrap();
        }
        assert!(decode_vector(framed(&serialized).into()).is_err());
    }
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn masks_match_the_set_in_every_container_kind(
        stretches in prop::collection::vec((0..400_000u64, 1..70_000u64, prop::sample::select(vec![1, 3, 50])), 0..5),
        start in 0..400_000u64,
        len in 0..140_000u64,
    ) {
        // Around the first boundary between 32-bit bitmaps.
        let base = (1 << 32) - 200_000;
        let positions = stretches.iter().flat_map(|&(first, len, step)| (first..first + len).step_by(step));
        let plain = RoaringTreemap::from_iter(positions.map(|position| base + position));
        let with_runs = RoaringTreemap::from_bitmaps(plain.bitmaps().map(|(key, bitmap)| {
            let mut bitmap = bitmap.clone();
            bitmap.optimize();
            (key, bitmap)
        }));
        let rows = base + start..base + start + len;
        let expected: Vec<u64> = plain.iter().filter(|position| rows.contains(position)).collect();
        for bitmap in [plain, with_runs] {
            let positions = decode_vector(vector_blob(&bitmap).into()).unwrap();
            prop_assert_eq!(&listed(&positions, rows.clone()), &expected);
        }
    }
}
