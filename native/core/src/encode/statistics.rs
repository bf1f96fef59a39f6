//! Counts and bounds of what is written, for the page index, the footer and the manifest.

use parquet::basic::Type as Physical;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};
use serac_kernels::vectorized;

use super::Stored;
use crate::Result;
use crate::column::Flat;
use crate::error::invalid;
use crate::filter::Key;
use crate::schema::Primitive;

/// The length to which parquet-java truncates a bound in the page index, where possible.
const MAX_PAGE_BOUND: usize = 64;
/// parquet-java omits the minimum and maximum if together they have this many bytes or more.
const MAX_BOTH_BOUNDS: usize = 4096;

/// The counts and bounds of a page, a column chunk or a file's whole column.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The number of entries, including nulls.
    pub entries: u64,
    pub nulls: u64,
    /// The rows in which the outermost list or map around the column is null.
    pub null_lists: u64,
    pub nans: u64,
    /// The least and the greatest value that is not NaN. -0.0 is less than 0.0.
    bounds: Option<(Key, Key)>,
}

impl Summary {
    /// Summarizes one page. `values` may omit duplicates, except for floats, whose NaNs are
    /// counted.
    pub(super) fn of(entries: usize, nulls: usize, values: &Flat, kind: Primitive) -> Self {
        let (bounds, nans) = match (values, kind) {
            (Flat::Bits(bits), _) => (
                extremes(
                    [bits.all(), bits.any()]
                        .into_iter()
                        .filter(|_| !bits.is_empty()),
                ),
                0,
            ),
            (Flat::Int32(bits), Primitive::Float) => float_extremes(
                bits.iter()
                    .map(|&b| f32::from_bits(b.cast_unsigned()).into()),
            ),
            (Flat::Int64(bits), Primitive::Double) => {
                float_extremes(bits.iter().map(|&b| f64::from_bits(b.cast_unsigned())))
            }
            (Flat::Int32(values), _) => (extremes(values.iter().copied()), 0),
            (Flat::Int64(values), _) => (extremes(values.iter().copied()), 0),
            (Flat::Int128(values), _) => (extremes(values.iter().copied()), 0),
            (Flat::Bytes(strings), _) => {
                let bounds = strings.extremes();
                (
                    bounds.map(|(min, max)| (Key::Bytes(min.to_vec()), Key::Bytes(max.to_vec()))),
                    0,
                )
            }
        };
        Self {
            entries: entries as u64,
            nulls: nulls as u64,
            null_lists: 0,
            nans,
            bounds,
        }
    }

    /// The memory used by the bounds. They are not truncated, so they can be large.
    pub fn memory(&self) -> usize {
        let size = |(min, max): &(Key, Key)| min.bytes().len() + max.bytes().len();
        self.bounds.as_ref().map_or(0, size)
    }

    pub fn add(&mut self, other: Self) {
        self.entries += other.entries;
        self.nulls += other.nulls;
        self.null_lists += other.null_lists;
        self.nans += other.nans;
        self.bounds = match (self.bounds.take(), other.bounds) {
            (Some((min, max)), Some((low, high))) => Some((min.min(low), max.max(high))),
            (ours, theirs) => ours.or(theirs),
        };
    }

    pub(super) fn bounds(&self) -> Option<&(Key, Key)> {
        self.bounds.as_ref()
    }

    /// Fails if a value is too large for the column's type, as Iceberg's writer does.
    pub(super) fn check_limits(&self, column: &str, kind: Primitive) -> Result<()> {
        let (Some((min, max)), Some((least, greatest))) = (&self.bounds, kind.limits()) else {
            return Ok(());
        };
        let mut extremes = [min.number(), max.number()].into_iter();
        match extremes.find(|number| !(least..=greatest).contains(number)) {
            Some(number) => Err(invalid!(
                "the unscaled value {number} does not fit column {column}, a {kind:?}"
            )),
            None => Ok(()),
        }
    }

    /// The bounds in Iceberg's single-value serialization, but with decimals in 16 bytes.
    pub fn manifest_bounds(&self, stored: Stored) -> Option<[Vec<u8>; 2]> {
        let (min, max) = self.bounds.as_ref()?;
        Some([min, max].map(|bound| match stored.kind {
            Primitive::Decimal { .. } => bound.number().to_be_bytes().to_vec(),
            kind => to_plain(bound, Stored::new(kind)),
        }))
    }

    /// The bounds by Parquet's rules. There are none if any value is NaN. A minimum of zero is
    /// written as -0.0 and a maximum of zero as 0.0, so that they cover both zeros.
    fn parquet_bounds(&self, stored: Stored) -> Option<[Vec<u8>; 2]> {
        let (mut min, mut max) = self.bounds.clone().filter(|_| self.nans == 0)?;
        if Key::nan(stored.kind).is_some() {
            let [negative, positive] = [-0.0f64, 0.0]
                .map(|zero| Key::Number(total_order(zero.to_bits().cast_signed()).into()));
            min = if min == positive {
                negative.clone()
            } else {
                min
            };
            max = if max == negative { positive } else { max };
        }
        Some([to_plain(&min, stored), to_plain(&max, stored)])
    }

    pub(super) fn page_bounds(&self, stored: Stored) -> Option<[Vec<u8>; 2]> {
        let [min, max] = self.parquet_bounds(stored)?;
        let bounds = match stored.physical {
            Physical::BYTE_ARRAY => [prefix(&min).to_vec(), short_upper_bound(max)],
            _ => [min, max],
        };
        Some(bounds).filter(are_short)
    }

    /// Returns the chunk's statistics for the footer, or `None` if it has values but no bounds.
    /// Given a null count without bounds, Iceberg's `add_files` would assume that the chunk holds
    /// only nulls, and would leave it out of the file's bounds.
    pub(super) fn to_parquet(&self, stored: Stored) -> Option<Statistics> {
        let bounds = self.parquet_bounds(stored).filter(are_short);
        if bounds.is_none() && self.nulls < self.entries {
            return None;
        }
        let nans = Key::nan(stored.kind).map(|_| self.nans);
        macro_rules! statistics {
            ($variant:ident, $read:expr) => {{
                let [min, max] = bounds.map_or([None, None], |bounds| bounds.map($read).map(Some));
                Statistics::$variant(
                    ValueStatistics::new(min, max, None, Some(self.nulls), false)
                        .with_nan_count(nans),
                )
            }};
        }
        Some(match stored.physical {
            Physical::BOOLEAN => statistics!(Boolean, |bytes| bytes == [1]),
            Physical::INT32 => statistics!(Int32, |bytes| bytemuck::pod_read_unaligned(&bytes)),
            Physical::INT64 => statistics!(Int64, |bytes| bytemuck::pod_read_unaligned(&bytes)),
            Physical::FLOAT => statistics!(Float, |bytes| bytemuck::pod_read_unaligned(&bytes)),
            Physical::DOUBLE => statistics!(Double, |bytes| bytemuck::pod_read_unaligned(&bytes)),
            Physical::BYTE_ARRAY => statistics!(ByteArray, ByteArray::from),
            _ => statistics!(FixedLenByteArray, FixedLenByteArray::from),
        })
    }
}

fn are_short([min, max]: &[Vec<u8>; 2]) -> bool {
    min.len() + max.len() < MAX_BOTH_BOUNDS
}

fn extremes<T: Copy + Ord + Into<i128>>(mut values: impl Iterator<Item = T>) -> Option<(Key, Key)> {
    let first = values.next()?;
    let (min, max) =
        vectorized(|| values.fold((first, first), |(min, max), v| (min.min(v), max.max(v))));
    Some((Key::Number(min.into()), Key::Number(max.into())))
}

fn float_extremes(values: impl Iterator<Item = f64> + Clone) -> (Option<(Key, Key)>, u64) {
    let numbers = values.clone().filter(|value| !value.is_nan());
    let bounds = extremes(numbers.map(|value| total_order(value.to_bits().cast_signed())));
    (bounds, values.filter(|value| value.is_nan()).count() as u64)
}

/// Maps a double's bits to an integer that sorts in the same order. The function is its own
/// inverse.
fn total_order(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "a float's key was widened from that float"
)]
fn to_plain(bound: &Key, stored: Stored) -> Vec<u8> {
    let float = || f64::from_bits(total_order(bound.number() as i64).cast_unsigned());
    match (bound, stored.physical) {
        (Key::Bytes(bytes), _) => bytes.clone(),
        (_, Physical::FLOAT) => (float() as f32).to_le_bytes().to_vec(),
        (_, Physical::DOUBLE) => float().to_le_bytes().to_vec(),
        (Key::Number(n), Physical::FIXED_LEN_BYTE_ARRAY) => {
            n.to_be_bytes()[16 - stored.width.unwrap_or(16)..].to_vec()
        }
        (Key::Number(n), _) => n.to_le_bytes()[..stored.width.unwrap_or(1)].to_vec(),
    }
}

/// Truncates `value` to at most `MAX_PAGE_BOUND` bytes. It cuts at a character boundary, since some
/// readers require a string's bounds to be valid UTF-8.
fn prefix(value: &[u8]) -> &[u8] {
    let is_boundary = |&at: &usize| value.get(at).is_none_or(|byte| byte & 0xC0 != 0x80);
    &value[..(0..=value.len().min(MAX_PAGE_BOUND))
        .rfind(is_boundary)
        .unwrap_or(0)]
}

/// Shortens an upper bound by cutting it after the last ASCII character of its prefix and
/// incrementing that character. If no character can be incremented, the value is kept whole.
fn short_upper_bound(mut value: Vec<u8>) -> Vec<u8> {
    let raisable = prefix(&value).iter().rposition(|&byte| byte < 0x7F);
    if let Some(at) = raisable.filter(|_| value.len() > MAX_PAGE_BOUND) {
        value.truncate(at + 1);
        value[at] += 1;
        // Free the spare capacity, which may be megabytes: the page index keeps this bound until
        // the file is finished.
        value.shrink_to_fit();
    }
    value
}

#[cfg(test)]
mod tests {
    use serac_kernels::Strings;

    use super::*;

    #[test]
    fn short_bounds_still_cover_the_value() {
        let long = [
            b"a".repeat(90),
            "é".repeat(50).into(),
            ["x", &"😀".repeat(30)].concat().into(),
            vec![0xFF; 80],
            vec![0x80; 80],
        ];
        for value in long {
            let summary = Summary::of(
                1,
                0,
                &Flat::Bytes(Strings::from_iter([&value])),
                Primitive::String,
            );
            let [min, max] = summary.page_bounds(Stored::new(Primitive::String)).unwrap();
            assert!(min <= value && value <= max && min.len() <= MAX_PAGE_BOUND);
            let is_text = |bytes: &[u8]| std::str::from_utf8(bytes).is_ok();
            assert!(!is_text(&value) || is_text(&min) && is_text(&max));
        }
    }

    #[test]
    fn manifests_leave_nan_out_and_tell_the_zeros_apart() {
        let stored = Stored::new(Primitive::Double);
        let of = |values: &[f64]| {
            let bits = Flat::Int64(
                values
                    .iter()
                    .map(|value| value.to_bits().cast_signed())
                    .collect(),
            );
            Summary::of(values.len(), 0, &bits, stored.kind)
        };
        let bytes = |bounds: [f64; 2]| Some(bounds.map(|bound| bound.to_le_bytes().to_vec()));
        assert_eq!(
            of(&[f64::NAN, -0.0, -2.5]).manifest_bounds(stored),
            bytes([-2.5, -0.0])
        );
        assert_eq!(of(&[f64::NAN, 1.0]).page_bounds(stored), None);
        assert_eq!(of(&[0.0]).page_bounds(stored), bytes([-0.0, 0.0]));
    }
}
