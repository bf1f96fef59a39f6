//! Filters fixed-width values by a mask.

use bytemuck::Pod;

use crate::Mask;
use crate::mask::ones_of;

/// A value of 4, 8 or 16 bytes.
pub trait Lane: Pod {}

impl Lane for u32 {}
impl Lane for i32 {}
impl Lane for i64 {}
impl Lane for i128 {}

/// Appends to `out` the values whose bit is set in `keep`.
///
/// ```
/// use serac_kernels::{Mask, compress};
///
/// let mut out = Vec::new();
/// compress(&[7, 8, 9], &Mask::from_iter([true, false, true]), &mut out);
/// assert_eq!(out, [7, 9]);
/// ```
pub fn compress<T: Lane>(values: &[T], keep: &Mask, out: &mut Vec<T>) {
    compress_bytes(bytemuck::cast_slice(values), keep, out);
}

/// Like [`compress`], from values at any alignment, as they lie in a Parquet page.
pub fn compress_bytes<T: Lane>(values: &[u8], keep: &Mask, out: &mut Vec<T>) {
    assert_eq!(values.len(), keep.len() * size_of::<T>(), "one bit a value");
    #[cfg(target_arch = "x86_64")]
    if crate::cpu::has_avx2() {
        // SAFETY: `has_avx2` confirmed the CPU features, and the assertion checked the length.
        return unsafe { avx2::compress(values, keep, out) };
    }
    #[cfg(target_arch = "aarch64")]
    if crate::cpu::has_neon() {
        // SAFETY: `has_neon` confirmed the CPU feature, and the assertion checked the length.
        return unsafe { neon::compress(values, keep, out) };
    }
    portable(values, keep, out);
}

fn portable<T: Lane>(values: &[u8], keep: &Mask, out: &mut Vec<T>) {
    let width = size_of::<T>();
    out.reserve(keep.count());
    for (block, &word) in values.chunks(64 * width).zip(keep.words()) {
        if word == u64::MAX {
            out.extend(
                block
                    .chunks_exact(width)
                    .map(bytemuck::pod_read_unaligned::<T>),
            );
        } else {
            let value = |index| bytemuck::pod_read_unaligned::<T>(&block[index * width..][..width]);
            out.extend(ones_of(word).map(value));
        }
    }
}

/// If at most this many of 64 values are kept, copying them one by one is faster than shuffling.
const SPARSE: u32 = 6;

/// For each pattern of kept values in a vector, the lanes to move to its front.
#[repr(align(32))]
struct Shuffles<const LANES: usize, const PATTERNS: usize, T>([[T; LANES]; PATTERNS]);

/// Builds the [`Shuffles`] of a vector with `$lanes` lanes of type `$lane`, of which each value
/// takes `$per_value`.
macro_rules! shuffles {
    ($lanes:literal lanes of $lane:ty, $per_value:literal per value) => {{
        const PATTERNS: usize = 1 << ($lanes / $per_value);
        static TABLE: Shuffles<$lanes, PATTERNS, $lane> = {
            let mut table = [[0; $lanes]; PATTERNS];
            let mut pattern = 0;
            while pattern < PATTERNS {
                let (mut from, mut to) = (0, 0);
                while from < $lanes {
                    if pattern >> (from / $per_value) & 1 == 1 {
                        table[pattern][to] = from;
                        to += 1;
                    }
                    from += 1;
                }
                pattern += 1;
            }
            Shuffles(table)
        };
        &TABLE.0
    }};
}

/// The loop that the SIMD versions share. `shuffle` must read one vector of `vector_bytes` from its
/// second argument, and write one to its third, with the values of its pattern at the front.
///
/// # Safety
///
/// `values` must hold exactly `keep.len()` values.
#[inline(always)]
unsafe fn by_vectors<T: Lane>(
    values: &[u8],
    keep: &Mask,
    out: &mut Vec<T>,
    vector_bytes: usize,
    shuffle: impl Fn(usize, *const T, *mut T),
) {
    let per_vector = vector_bytes / size_of::<T>();
    let count = keep.count();
    out.reserve(count + per_vector);
    let whole_words = keep.len() / 64;
    let mut to = out.spare_capacity_mut().as_mut_ptr().cast::<T>();

    for (index, &word) in keep.words().iter().enumerate() {
        // SAFETY: `values` has 64 values for each full word of the mask, and a value for each set
        // bit of the last, partial word. `to` advances by one for each set bit, so it stays within
        // `count`. A vector store reaches at most one vector further, and that space was reserved.
        unsafe {
            let from = values.as_ptr().cast::<T>().add(index * 64);
            if word == u64::MAX {
                std::ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), 64 * size_of::<T>());
                to = to.add(64);
            } else if word.count_ones() <= SPARSE || index == whole_words {
                for bit in ones_of(word) {
                    to.write(from.add(bit).read_unaligned());
                    to = to.add(1);
                }
            } else {
                for step in 0..64 / per_vector {
                    let pattern = (word >> (step * per_vector)) as usize % (1 << per_vector);
                    shuffle(pattern, from.add(step * per_vector), to);
                    to = to.add(pattern.count_ones() as usize);
                }
            }
        }
    }
    // SAFETY: one value was written for each set bit.
    unsafe { out.set_len(out.len() + count) };
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Lane, Mask, Shuffles, by_vectors};

    /// # Safety
    ///
    /// `values` must hold exactly `keep.len()` values.
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    pub unsafe fn compress<T: Lane>(values: &[u8], keep: &Mask, out: &mut Vec<T>) {
        let shuffles: &[[u32; 8]] = match size_of::<T>() {
            4 => shuffles!(8 lanes of u32, 1 per value),
            8 => shuffles!(8 lanes of u32, 2 per value),
            16 => shuffles!(8 lanes of u32, 4 per value),
            _ => return super::portable(values, keep, out),
        };
        // SAFETY: the caller checked the length, and the closure touches one vector at each pointer.
        unsafe {
            by_vectors(values, keep, out, 32, |pattern, from, to| {
                let order = _mm256_load_si256(shuffles[pattern].as_ptr().cast());
                let vector = _mm256_loadu_si256(from.cast());
                _mm256_storeu_si256(to.cast(), _mm256_permutevar8x32_epi32(vector, order));
            });
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::{vld1q_u8, vqtbl1q_u8, vst1q_u8};

    use super::{Lane, Mask, Shuffles, by_vectors};

    /// # Safety
    ///
    /// `values` must hold exactly `keep.len()` values.
    #[target_feature(enable = "neon")]
    pub unsafe fn compress<T: Lane>(values: &[u8], keep: &Mask, out: &mut Vec<T>) {
        let shuffles: &[[u8; 16]] = match size_of::<T>() {
            4 => shuffles!(16 lanes of u8, 4 per value),
            8 => shuffles!(16 lanes of u8, 8 per value),
            // A wider value fills a vector, which leaves nothing to shuffle.
            _ => return super::portable(values, keep, out),
        };
        // SAFETY: the caller checked the length, and the closure touches one vector at each pointer.
        unsafe {
            by_vectors(values, keep, out, 16, |pattern, from, to| {
                let order = vld1q_u8(shuffles[pattern].as_ptr());
                vst1q_u8(to.cast(), vqtbl1q_u8(vld1q_u8(from.cast()), order));
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{flags, kept, mask, seeded};

    fn check<T: Lane + Debug + PartialEq>(flags: &[bool], shift: usize, value: fn(usize) -> T) {
        let values: Vec<T> = (1..=flags.len()).map(value).collect();
        let unaligned = [&vec![0u8; shift][..], bytemuck::cast_slice(&values)].concat();
        let expected = [vec![value(0)], kept(values, flags)].concat();
        for kernel in [compress_bytes, portable] {
            let mut out = vec![value(0)];
            kernel(&unaligned[shift..], &mask(flags), &mut out);
            assert_eq!(out, expected);
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn twins_keep_exactly_the_selected_values(flags in flags(), shift in 0..16usize) {
            check(&flags, shift, |n| (n as i32).wrapping_mul(0x0103_0507));
            check(&flags, shift, |n| (n as i64) << 32 | (n as i64 + 7));
            check(&flags, shift, |n| n as i128 * (1 << 96 | 3 << 64 | 5 << 32 | 7));
        }
    }
}
