//! Turns 64 bytes, each zero or one, into a word of a mask.

#[inline(always)]
pub(crate) fn to_word(flags: &[u8; 64]) -> u64 {
    #[cfg(target_arch = "aarch64")]
    if crate::cpu::has_neon() {
        // SAFETY: `has_neon` confirmed the CPU feature that this function needs.
        return unsafe { neon::to_word(flags) };
    }
    portable(flags)
}

/// One multiplication gathers the low bits of eight bytes.
#[inline(always)]
fn portable(flags: &[u8; 64]) -> u64 {
    let mut word = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        let byte = u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        word |= byte << (index * 8);
    }
    word
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    /// Shifts each flag to its place in a byte, and then adds neighbours until eight bytes are left.
    #[inline]
    #[target_feature(enable = "neon")]
    pub fn to_word(flags: &[u8; 64]) -> u64 {
        // SAFETY: the load reads exactly the array's 64 bytes.
        let uint8x16x4_t(a, b, c, d) = unsafe { vld1q_u8_x4(flags.as_ptr()) };
        let places = vreinterpretq_s8_u64(vdupq_n_u64(0x0706_0504_0302_0100));
        let pairs = |x, y| vpaddq_u8(vshlq_u8(x, places), vshlq_u8(y, places));
        let fours = vpaddq_u8(pairs(a, b), pairs(c, d));
        vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn twins_put_each_flag_at_its_index(word: u64) {
            let flags = std::array::from_fn(|index| (word >> index & 1) as u8);
            prop_assert_eq!([to_word(&flags), portable(&flags)], [word; 2]);
        }
    }
}
