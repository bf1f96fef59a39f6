//! Tests a condition on one field, either on values or on the bounds that statistics give.

use std::sync::{Arc, Weak};

use serac_kernels::Mask;

use super::integer_set::IntegerSet;
use super::key::{Key, double_rank, float_rank};
use super::{Operation, Ranges, constant};
use crate::Result;
use crate::column::{Flat, Leaf, LeafValues};
use crate::error::internal;
use crate::schema::{FieldPath, Literal, Primitive};

/// Up to this many cuts (ends of accepted ranges), one vectorized pass over the values for each cut
/// is faster than a binary search for each value.
const MAX_SCANNED_CUTS: usize = 24;

/// A set of more members than this is pruned by as many ranges that cover them, and is not looked up
/// in bloom filters.
const MAX_PRUNED_MEMBERS: usize = 1024;

/// What statistics say about the values of one field in a page or a row group.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Whether there may be nulls.
    pub nulls: bool,
    /// Whether there may be non-null values.
    pub values: bool,
    /// Whether there may be NaNs, which `min` and `max` leave out.
    pub nans: bool,
    pub min: Option<Key>,
    pub max: Option<Key>,
}

impl Bounds {
    pub const UNKNOWN: Self = Self {
        nulls: true,
        values: true,
        nans: true,
        min: None,
        max: None,
    };

    /// Values from `min` to `max`, and no nulls.
    pub fn between(min: Key, max: Key) -> Self {
        Self {
            nulls: false,
            values: true,
            nans: false,
            min: Some(min),
            max: Some(max),
        }
    }
}

/// A test of one field, kept as the set of values that pass. Clones share the lists of values,
/// which may be long.
#[derive(Clone, Debug)]
pub struct Condition {
    pub path: FieldPath,
    pub kind: Primitive,
    pub accepts_null: bool,
    accepted: Arc<Ranges<Key>>,
    /// If set, exactly these values pass, and `accepted` only covers them.
    members: Option<Arc<IntegerSet>>,
    /// A list that includes every accepted value, to look up in bloom filters. Only an `In` test
    /// has one.
    pub candidates: Option<Arc<[Flat]>>,
    /// The last dictionary seen, and whether each of its entries passes.
    verdicts: Option<(Weak<Flat>, Vec<bool>)>,
}

impl Condition {
    /// Builds the test of `op` against `values`. A null among them equals no value.
    pub(super) fn new(
        path: FieldPath,
        kind: Primitive,
        op: Operation,
        values: &[Literal],
    ) -> Result<Self> {
        use Operation::*;
        let literals = values
            .iter()
            .filter_map(|value| constant(value, kind).transpose());
        let literals = literals.collect::<Result<Vec<_>>>()?;
        let mut keys: Vec<Key> = literals.iter().map(|value| Key::of(value, kind)).collect();
        let is_integer = matches!(kind.width(), Some(4 | 8)) && Key::nan(kind).is_none();
        if op == In && is_integer && 2 * keys.len() > MAX_SCANNED_CUTS {
            let numbers = keys.iter().map(|key| key.number() as i64);
            return Ok(Self::among(path, kind, numbers.collect()));
        }
        keys.sort();
        keys.dedup();
        let positive = match (op, &keys[..]) {
            (IsNull | NotNull, _) => Ranges::constant(false),
            (In | NotIn | NullOrNotIn, _) => {
                Ranges::of(keys.iter().map(|key| key.clone()..key.successor()))
            }
            (GtEq | Lt, [key]) => Ranges::at_least(key.clone()),
            (Gt | LtEq, [key]) => Ranges::at_least(key.successor()),
            (StartsWith | NotStartsWith, [key]) => match key.after_prefix() {
                Some(end) => Ranges::of([key.clone()..end]),
                None => Ranges::at_least(key.clone()),
            },
            _ => return Err(internal!("{op:?} with {} values", keys.len())),
        };
        let negated = matches!(
            op,
            NotNull | NotIn | NullOrNotIn | Lt | LtEq | NotStartsWith
        );
        // Floating-point zero and NaN each have several bit patterns, so a bloom filter that lacks
        // the literal's pattern does not rule them out.
        let has_aliases = |nan: Key| keys.contains(&nan) || keys.contains(&Key::Number(0));
        let is_listed = op == In && !Key::nan(kind).is_some_and(has_aliases);
        Ok(Self {
            path,
            kind,
            accepts_null: matches!(op, IsNull | NullOrNotIn),
            accepted: Arc::new(match negated {
                true => positive.complement(),
                false => positive,
            }),
            members: None,
            candidates: is_listed.then(|| literals.into()),
            verdicts: None,
        })
    }

    /// Builds the test for being one of `values`.
    pub fn one_of(path: FieldPath, kind: Primitive, values: &[Literal]) -> Result<Self> {
        Self::new(path, kind, Operation::In, values)
    }

    /// Builds the test for being one of `numbers`, for a type that is an integer of up to 64 bits.
    pub(super) fn among(path: FieldPath, kind: Primitive, mut numbers: Vec<i64>) -> Self {
        numbers.retain(|&number| kind.width() == Some(8) || i32::try_from(number).is_ok());
        let members = IntegerSet::new(numbers);
        let per_range = members.sorted.len().div_ceil(MAX_PRUNED_MEMBERS).max(1);
        let ranges = members.sorted.chunks(per_range).map(|run| {
            Key::Number(run[0].into())..Key::Number(run[run.len() - 1].into()).successor()
        });
        let candidates = members
            .sorted
            .iter()
            .map(|&number| Flat::of_longs(vec![number], kind));
        Self {
            path,
            kind,
            accepts_null: false,
            accepted: Arc::new(Ranges::of(ranges)),
            candidates: (per_range == 1).then(|| candidates.collect()),
            members: Some(Arc::new(members)),
            verdicts: None,
        }
    }

    /// Builds the test for being from `least` to `most`. `None` is no bound.
    pub fn between(
        path: FieldPath,
        kind: Primitive,
        least: Option<&Key>,
        most: Option<&Key>,
        accepts_null: bool,
    ) -> Self {
        let accepted = Ranges {
            starts_inside: least.is_none(),
            cuts: least
                .cloned()
                .into_iter()
                .chain(most.map(Key::successor))
                .collect(),
        };
        Self {
            path,
            kind,
            accepts_null,
            accepted: Arc::new(accepted),
            members: None,
            candidates: None,
            verdicts: None,
        }
    }

    pub fn can_intersect(&self, other: &Self) -> bool {
        self.path == other.path && self.members.is_none() && other.members.is_none()
    }

    /// Narrows this condition to the values that also pass `other`, which is on the same field.
    pub fn intersect(&mut self, other: Self) {
        self.accepts_null &= other.accepts_null;
        self.accepted = Arc::new(self.accepted.intersection(&other.accepted));
        self.candidates = self.candidates.take().or(other.candidates);
        self.verdicts = None;
    }

    /// Whether the outcome depends on a row's value, and not only on whether it is null.
    pub fn looks_at_values(&self) -> bool {
        !self.accepted.cuts.is_empty()
    }

    /// From 0 to 3, where less is likely to drop more rows. A test for not being null has no rank.
    pub(super) fn rank(&self) -> Option<usize> {
        let is_list = self.candidates.is_some() || self.members.is_some();
        match (
            is_list,
            self.accepted.starts_inside,
            self.accepted.cuts.len(),
        ) {
            (true, ..) | (_, false, 0) => Some(0),
            (_, true, 0) => None,
            (_, false, 2) => Some(1),
            (_, _, 1) => Some(2),
            _ => Some(3),
        }
    }

    pub fn may_match(&self, bounds: &Bounds) -> bool {
        let nan_passes = Key::nan(self.kind).is_some_and(|nan| self.accepted.contains(&nan));
        let value_may_pass = self
            .accepted
            .overlaps(bounds.min.as_ref(), bounds.max.as_ref());
        (bounds.nulls && self.accepts_null)
            || (bounds.values && (value_may_pass || bounds.nans && nan_passes))
    }

    /// The rows that pass.
    pub fn evaluate(&mut self, leaf: &Leaf) -> Mask {
        let mut passed = match leaf.values {
            LeafValues::Null => return Mask::filled(leaf.len, self.accepts_null),
            _ if !self.looks_at_values() => Mask::filled(leaf.len, self.accepted.starts_inside),
            LeafValues::Constant(value) => Mask::filled(leaf.len, self.test(value).any()),
            LeafValues::Flat(values) => self.test(values),
            LeafValues::Dictionary(keys, entries) => self.test_keys(keys, entries),
        };
        if let Some(validity) = &leaf.validity {
            passed &= validity;
            if self.accepts_null {
                passed |= &!Mask::clone(validity);
            }
        }
        passed
    }

    /// The values that pass.
    pub fn test(&self, values: &Flat) -> Mask {
        match (values, &self.members) {
            (Flat::Int32(values), Some(members)) => return members.test(values),
            (Flat::Int64(values), Some(members)) => return members.test(values),
            _ => {}
        }
        match (values, self.kind) {
            (Flat::Int32(values), Primitive::Float) => self.test_numbers(values, float_rank),
            (Flat::Int64(values), Primitive::Double) => self.test_numbers(values, double_rank),
            (Flat::Int32(values), _) => self.test_numbers(values, |value| value),
            (Flat::Int64(values), _) => self.test_numbers(values, |value| value),
            (Flat::Int128(values), _) => self.test_numbers(values, |value| value),
            (Flat::Bits(bits), _) => {
                let passes = |bit: i128| self.accepted.contains(&Key::Number(bit));
                match (passes(0), passes(1)) {
                    (false, true) => bits.clone(),
                    (true, false) => !bits.clone(),
                    (both, _) => Mask::filled(bits.len(), both),
                }
            }
            (Flat::Bytes(strings), _) => {
                let cuts = &self.accepted.cuts;
                let passed = |value| cuts.partition_point(|cut| cut.bytes() <= value);
                strings
                    .iter()
                    .map(|value| self.accepted.is_inside_after(passed(value)))
                    .collect()
            }
        }
    }

    fn test_numbers<T>(&self, values: &[T], rank: impl Fn(T) -> T) -> Mask
    where
        T: Copy + Ord + TryFrom<i128> + Into<i128>,
    {
        let cuts = &self.accepted.cuts;
        if cuts.len() > MAX_SCANNED_CUTS {
            let passed = |value: i128| cuts.partition_point(|cut| cut.number() <= value);
            return Mask::from_values(values, |v| {
                self.accepted.is_inside_after(passed(rank(v).into()))
            });
        }
        // A cut that `T` cannot hold lies just above `T`'s greatest value. No value reaches that
        // cut, so it is ignored.
        let mut passed = Mask::filled(values.len(), self.accepted.starts_inside);
        for cut in cuts.iter().filter_map(|cut| T::try_from(cut.number()).ok()) {
            passed ^= &Mask::from_values(values, |value| rank(value) >= cut);
        }
        passed
    }

    fn test_keys(&mut self, keys: &[u32], entries: &Arc<Flat>) -> Mask {
        let known = self
            .verdicts
            .take()
            .filter(|(seen, _)| seen.as_ptr() == Arc::as_ptr(entries));
        let known = known.unwrap_or_else(|| {
            let passed = self.test(entries);
            (
                Arc::downgrade(entries),
                (0..passed.len()).map(|entry| passed.get(entry)).collect(),
            )
        });
        let verdicts = &self.verdicts.insert(known).1[..];
        Mask::from_values(keys, |key| verdicts[key as usize])
    }
}
