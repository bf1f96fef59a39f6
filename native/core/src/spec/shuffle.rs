//! How a write's rows are distributed among tasks, and ordered within each.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use super::Transform;
use crate::schema::Schema;

/// Rows, and the keys by which they are sorted or distributed.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyedSpec {
    /// The columns of the input.
    pub fields: Schema,
    /// How many of the first columns are passed on. The others only serve as keys.
    pub kept: usize,
    /// The keys, the most significant first.
    pub keys: Vec<RowKey>,
}

/// A value that is computed from one primitive column.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowKey {
    /// The column's index.
    pub column: usize,
    /// How the value is computed.
    pub transform: Transform,
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether nulls come before all values, and not after them.
    pub nulls_first: bool,
}

/// The sending side of a shuffle.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShuffleSpec {
    /// What is sent.
    pub rows: KeyedSpec,
    /// Where each row goes.
    pub distribution: Distribution,
}

/// The rule that gives a row its shuffle partition.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distribution {
    /// Spark's hash of the keys, modulo this number.
    Hash(NonZeroU16),
    /// The number of these ascending bounds that are less than the row's keys.
    Range(Vec<EncodedKey>),
}

/// A row's keys as bytes that compare in the order of the keys.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct EncodedKey(#[serde(with = "hex")] pub Vec<u8>);

/// Keys of randomly chosen rows, from which the engine computes the bounds of ranges.
#[derive(Debug, Default, Serialize)]
pub struct KeySample {
    /// The number of rows that the keys were chosen from.
    pub rows: u64,
    /// The keys, in no order.
    pub keys: Vec<EncodedKey>,
}
