//! A sequence of bits, one for each row.

use std::ops::{BitAndAssign, BitOrAssign, BitXorAssign, Not, Range};

use crate::vectorized;

/// Bits packed into words, least significant first, as Arrow lays them out.
///
/// ```
/// use serac_kernels::Mask;
///
/// let even = Mask::from_values(&[4, 7, 8], |n| n % 2 == 0);
/// assert_eq!(even.ones().collect::<Vec<_>>(), [0, 2]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mask {
    // Exactly `len.div_ceil(64)` words, with no bit set past `len`. Unsafe kernels rely on this.
    words: Vec<u64>,
    len: usize,
}

impl Mask {
    /// `len` copies of `bit`.
    pub fn filled(len: usize, bit: bool) -> Self {
        Self::from_words(vec![word_of(bit); len.div_ceil(64)], len)
    }

    /// The first `len` bits of `words`, padded with zeros.
    pub fn from_words(mut words: Vec<u64>, len: usize) -> Self {
        words.resize(len.div_ceil(64), 0);
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (len.wrapping_neg() % 64);
        }
        Self { words, len }
    }

    /// `len` bits of `bytes` from bit `start` on, padded with zeros.
    pub fn from_bytes(bytes: &[u8], start: usize, len: usize) -> Self {
        let word_at = |index: usize| {
            let rest = bytes.get(start / 8 + index * 8..).unwrap_or_default();
            let window = rest.first_chunk().copied().unwrap_or_else(|| {
                let mut padded = [0; 16];
                padded[..rest.len()].copy_from_slice(rest);
                padded
            });
            (u128::from_le_bytes(window) >> (start % 8)) as u64
        };
        Self::from_words((0..len.div_ceil(64)).map(word_at).collect(), len)
    }

    /// The result of `test` on each value.
    #[inline]
    pub fn from_values<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> Self {
        let mut words = vec![0; values.len().div_ceil(64)];
        vectorized(
            #[inline(always)]
            || {
                let (blocks, rest) = values.as_chunks::<64>();
                for (word, block) in words.iter_mut().zip(blocks) {
                    *word = pack(block, &test);
                }
                if let Some(last) = words.get_mut(blocks.len()) {
                    *last = pack(rest, &test);
                }
            },
        );
        Self::from_words(words, values.len())
    }

    /// The result of `test` on each pair of values at one index.
    #[inline]
    pub fn from_pairs<T: Copy>(left: &[T], right: &[T], test: impl Fn(T, T) -> bool) -> Self {
        assert_eq!(left.len(), right.len(), "the values differ in number");
        let results: Vec<bool> =
            vectorized(|| left.iter().zip(right).map(|(&a, &b)| test(a, b)).collect());
        Self::from_values(&results, |result| result)
    }

    /// The number of bits.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no bits at all.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The packed bits.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The number of set bits.
    pub fn count(&self) -> usize {
        vectorized(|| self.words.iter().map(|w| w.count_ones() as usize).sum())
    }

    /// Whether every bit is set.
    pub fn all(&self) -> bool {
        self.next(0, false).is_none()
    }

    /// Whether some bit is set.
    pub fn any(&self) -> bool {
        self.words.iter().any(|&word| word != 0)
    }

    /// The bit at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> bool {
        self.words[index / 64] >> (index % 64) & 1 == 1
    }

    /// The first index from `from` on that holds `bit`.
    #[inline]
    pub fn next(&self, from: usize, bit: bool) -> Option<usize> {
        let mut index = from / 64;
        let mut word = (self.words.get(index)? ^ word_of(!bit)) & (u64::MAX << (from % 64));
        while word == 0 {
            index += 1;
            word = self.words.get(index)? ^ word_of(!bit);
        }
        Some(index * 64 + word.trailing_zeros() as usize).filter(|&found| found < self.len)
    }

    /// The index of the first set bit at or after `from`, once `skip` set bits have been skipped.
    pub fn nth_one(&self, from: usize, mut skip: usize) -> Option<usize> {
        let mut unread = u64::MAX << (from % 64);
        for (index, word) in self.words.iter().enumerate().skip(from / 64) {
            let word = word & std::mem::replace(&mut unread, u64::MAX);
            match skip.checked_sub(word.count_ones() as usize) {
                Some(rest) => skip = rest,
                None => return ones_of(word).nth(skip).map(|bit| index * 64 + bit),
            }
        }
        None
    }

    /// The index of the last set bit.
    pub fn last_one(&self) -> Option<usize> {
        let index = self.words.iter().rposition(|&word| word != 0)?;
        Some(index * 64 + self.words[index].ilog2() as usize)
    }

    /// The indexes of the set bits, in ascending order.
    pub fn ones(&self) -> impl Iterator<Item = usize> {
        let words = self.words.iter().enumerate();
        words.flat_map(|(index, &word)| ones_of(word).map(move |bit| index * 64 + bit))
    }

    /// The maximal runs of consecutive set bits, in ascending order.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        std::iter::from_fn(move || {
            let start = self.next(end, true)?;
            end = self.next(start, false).unwrap_or(self.len);
            Some(start..end)
        })
    }

    /// A copy of the bits in `range`.
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len, "{range:?} of {} bits", self.len);
        Self::from_bytes(bytemuck::cast_slice(&self.words), range.start, range.len())
    }

    /// Sets the bits in `range` to `bit`.
    #[inline]
    pub fn fill(&mut self, range: Range<usize>, bit: bool) {
        assert!(range.end <= self.len, "{range:?} of {} bits", self.len);
        let mut at = range.start;
        while at < range.end {
            let count = (64 - at % 64).min(range.end - at);
            let span = (u64::MAX >> (64 - count)) << (at % 64);
            let word = &mut self.words[at / 64];
            *word = (*word & !span) | (word_of(bit) & span);
            at += count;
        }
    }

    /// Appends the bits of `other`.
    pub fn append(&mut self, other: &Mask) {
        for (index, &word) in other.words.iter().enumerate() {
            self.push_bits(word, (other.len - index * 64).min(64));
        }
    }

    /// Appends `count` copies of `bit`.
    pub fn append_filled(&mut self, count: usize, bit: bool) {
        let start = self.len;
        self.len += count;
        self.words.resize(self.len.div_ceil(64), 0);
        self.fill(start..self.len, bit);
    }

    /// Appends one bit.
    #[inline]
    pub fn push(&mut self, bit: bool) {
        self.push_bits(u64::from(bit), 1);
    }

    /// Appends the low `count` bits of `bits`, whose other bits are zero.
    #[inline(always)]
    pub(crate) fn push_bits(&mut self, bits: u64, count: usize) {
        let used = self.len % 64;
        match self.words.last_mut() {
            Some(last) if used > 0 => {
                *last |= bits << used;
                if used + count > 64 {
                    self.words.push(bits >> (64 - used));
                }
            }
            _ if count > 0 => self.words.push(bits),
            _ => {}
        }
        self.len += count;
    }

    fn combine(&mut self, other: &Mask, operation: impl Fn(u64, u64) -> u64) {
        assert_eq!(self.len, other.len, "masks differ in length");
        for (word, &theirs) in self.words.iter_mut().zip(&other.words) {
            *word = operation(*word, theirs);
        }
    }
}

#[inline(always)]
fn word_of(bit: bool) -> u64 {
    u64::from(bit).wrapping_neg()
}

#[inline(always)]
pub(crate) fn ones_of(mut word: u64) -> impl Iterator<Item = usize> {
    (0..word.count_ones()).map(move |_| {
        let bit = word.trailing_zeros() as usize;
        word &= word.wrapping_sub(1);
        bit
    })
}

/// Packs the results of `test` on up to 64 values into a word. The results are first stored as
/// bytes, which vectorizes well.
#[inline(always)]
fn pack<T: Copy>(values: &[T], test: &impl Fn(T) -> bool) -> u64 {
    let mut flags = [0u8; 64];
    for (flag, &value) in flags.iter_mut().zip(values) {
        *flag = u8::from(test(value));
    }
    crate::flags::to_word(&flags)
}

impl FromIterator<bool> for Mask {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut mask = Self::default();
        bits.into_iter().for_each(|bit| mask.push(bit));
        mask
    }
}

impl Not for Mask {
    type Output = Mask;

    fn not(mut self) -> Mask {
        self.words.iter_mut().for_each(|word| *word = !*word);
        Self::from_words(self.words, self.len)
    }
}

impl BitAndAssign<&Mask> for Mask {
    fn bitand_assign(&mut self, other: &Mask) {
        self.combine(other, |a, b| a & b);
    }
}

impl BitOrAssign<&Mask> for Mask {
    fn bitor_assign(&mut self, other: &Mask) {
        self.combine(other, |a, b| a | b);
    }
}

impl BitXorAssign<&Mask> for Mask {
    fn bitxor_assign(&mut self, other: &Mask) {
        self.combine(other, |a, b| a ^ b);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;
    use crate::testing::{flags, kept, mask, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn searches_match_a_list_of_flags(flags in flags(), from: Index, skip in 0..150usize) {
            let from = from.index(flags.len() + 1);
            let (bits, ones) = (mask(&flags), kept(0.., &flags));
            prop_assert_eq!(&Mask::from_values(&flags, |flag| flag), &bits);
            prop_assert_eq!(&bits.ones().collect::<Vec<_>>(), &ones);
            prop_assert_eq!(&bits.runs().flatten().collect::<Vec<_>>(), &ones);
            prop_assert_eq!(bits.count(), ones.len());
            prop_assert_eq!(bits.all(), ones.len() == flags.len());
            prop_assert_eq!(bits.last_one(), ones.last().copied());
            let nth = ones.iter().copied().filter(|&one| one >= from).nth(skip);
            prop_assert_eq!(bits.nth_one(from, skip), nth);
        }

        #[test]
        fn edits_match_a_list_of_flags(mut flags in flags(), a: Index, b: Index, bit: bool) {
            let (a, b) = (a.index(flags.len() + 1), b.index(flags.len() + 1));
            let range = a.min(b)..a.max(b);
            let mut bits = mask(&flags);

            bits.append(&!bits.slice(range.clone()));
            flags.extend(flags[range.clone()].iter().map(|flag| !flag).collect::<Vec<_>>());
            bits.fill(range.clone(), bit);
            flags[range].fill(bit);
            bits.append_filled(a, !bit);
            flags.resize(flags.len() + a, !bit);

            prop_assert_eq!(bits, mask(&flags));
        }
    }
}
