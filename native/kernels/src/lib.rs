//! The inner loops of a scan, behind safe functions.
//!
//! Each kernel with hand-written AVX2, BMI2 or NEON code also has a portable version. The choice is made
//! at run time, and a property test checks that both give the same results.

mod bits;
mod compress;
mod cpu;
mod flags;
mod mask;
mod rearrange;
mod strings;
mod unpack;

pub use compress::{Lane, compress, compress_bytes};
pub use cpu::{instruction_set, vectorized};
pub use mask::Mask;
pub use rearrange::{gather, spread};
pub use strings::Strings;
pub use unpack::unpack;

#[cfg(test)]
mod testing {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::Mask;

    pub fn seeded() -> ProptestConfig {
        ProptestConfig {
            rng_seed: RngSeed::Fixed(0x5e7ac),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    /// Stretches of every density, so that each path for a word is taken.
    pub fn flags() -> impl Strategy<Value = Vec<bool>> {
        let density = prop::sample::select(vec![0.0, 0.03, 0.5, 0.97, 1.0]);
        let stretch =
            density.prop_flat_map(|p| prop::collection::vec(prop::bool::weighted(p), 0..200));
        prop::collection::vec(stretch, 0..5).prop_map(|stretches| stretches.concat())
    }

    pub fn mask(flags: &[bool]) -> Mask {
        flags.iter().copied().collect()
    }

    pub fn kept<T>(values: impl IntoIterator<Item = T>, flags: &[bool]) -> Vec<T> {
        let pairs = values.into_iter().zip(flags);
        pairs.filter_map(|(v, keep)| keep.then_some(v)).collect()
    }
}
