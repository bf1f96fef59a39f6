//! A large set of integers that is quick to probe, for a long `IN` list or the keys of a join.

use serac_kernels::Mask;

/// A set whose numbers span no more than this gets a bit for each number of the span.
const MAX_DIRECT_SPAN: u64 = 1 << 24;
/// Any other set gets this many bits for each member, so that few other numbers hash to a set bit.
const HASHED_BITS_PER_MEMBER: usize = 32;

#[derive(Debug)]
pub struct IntegerSet {
    /// The members, in ascending order.
    pub sorted: Vec<i64>,
    bits: Mask,
    is_direct: bool,
}

impl IntegerSet {
    pub fn new(mut sorted: Vec<i64>) -> Self {
        sorted.sort_unstable();
        sorted.dedup();
        let ends = sorted.first().zip(sorted.last());
        let span = ends.map_or(0, |(first, last)| last.abs_diff(*first));
        let hashed_len = (sorted.len() * HASHED_BITS_PER_MEMBER)
            .next_power_of_two()
            .max(64);
        let is_direct = span < MAX_DIRECT_SPAN.max(hashed_len as u64);
        // A direct bitmap ends with a clear bit, which stands for all numbers outside its span.
        let len = if is_direct {
            span as usize + 2
        } else {
            hashed_len
        };
        let mut members = Self {
            sorted,
            bits: Mask::filled(len, false),
            is_direct,
        };
        for index in 0..members.sorted.len() {
            let bit = members.bit_of(members.sorted[index]);
            members.bits.fill(bit..bit + 1, true);
        }
        members
    }

    pub fn test<T: Copy + Into<i64>>(&self, values: &[T]) -> Mask {
        let mut found = Mask::from_values(values, |value| self.bits.get(self.bit_of(value.into())));
        if !self.is_direct {
            for row in found.clone().ones() {
                let is_member = self.sorted.binary_search(&values[row].into()).is_ok();
                found.fill(row..row + 1, is_member);
            }
        }
        found
    }

    #[inline(always)]
    fn bit_of(&self, value: i64) -> usize {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        match self.is_direct {
            true => {
                let first = self.sorted.first().copied().unwrap_or(0);
                (value.wrapping_sub(first) as usize).min(self.bits.len() - 1)
            }
            false => {
                ((value as u64).wrapping_mul(GOLDEN_RATIO) >> 32) as usize & (self.bits.len() - 1)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_exactly_its_members() {
        let random = &mut fastrand::Rng::with_seed(1);
        for (count, spread) in [
            (0, 1),
            (1, 1),
            (300, 1000),
            (300, i64::MAX),
            (5000, 1 << 30),
        ] {
            let mut draw = || Vec::from_iter((0..count).map(|_| random.i64(-spread..spread)));
            let members = draw();
            let values = [draw(), members.clone(), vec![i64::MIN, 0, i64::MAX]].concat();
            let expected = Mask::from_values(&values, |value| members.contains(&value));
            assert_eq!(IntegerSet::new(members).test(&values), expected);
        }
    }
}
