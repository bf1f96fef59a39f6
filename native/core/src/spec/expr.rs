//! Spark's expressions, as far as the core understands them.

use serde::Deserialize;

use crate::schema::{FieldPath, Literal, Primitive};

/// An expression over the columns of a scan. It has Spark's meaning: logic has three values, NaN is
/// the greatest number and equals itself, and the two zeros are equal.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Expr {
    /// A column, or a field within structs, by its index at each level.
    Column(FieldPath),
    /// The same value in each row.
    Constant {
        /// The value.
        value: Literal,
        /// Its type.
        #[serde(rename = "type")]
        kind: Primitive,
    },
    /// A function of other expressions.
    Call {
        /// What to compute.
        function: Function,
        /// The arguments, which Spark has already cast to the types that the function takes.
        arguments: Vec<Expr>,
        /// The type of the result.
        #[serde(rename = "type")]
        kind: Primitive,
    },
    /// An expression that only Spark can evaluate. It may have any value in any row.
    Opaque,
}

/// What an [`Expr::Call`] computes.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Function {
    /// The conjunction of the arguments, which is true if there are none.
    And,
    /// The disjunction of the arguments, which is false if there are none.
    Or,
    /// The negation.
    Not,
    /// Whether the argument is null.
    IsNull,
    /// A comparison of two values of one type.
    Compare(Comparison),
    /// Whether the argument is among these values of its type.
    In(Vec<Literal>),
    /// Whether an integer, date or timestamp is among these packed, little-endian 64-bit numbers.
    /// The keys of a join take this form, since they can be many.
    InLongs(#[serde(with = "hex")] Vec<u8>),
    /// Takes pairs of a condition and a value, and then the value for all other rows.
    Case,
    /// The first argument that is not null.
    Coalesce,
    /// The argument, which must not be null.
    AssertNotNull,
    /// Arithmetic on two numbers. Only decimals may differ in their type.
    Arithmetic {
        /// The operator.
        op: Operator,
        /// What an overflow or a division by zero does.
        mode: EvalMode,
    },
    /// A conversion that does not depend on a time zone.
    Cast(EvalMode),
    /// The digits of a decimal, as a long.
    Unscaled,
    /// A float with one form of zero and of NaN, as Spark groups it.
    Normalize,
    /// Whether the first string begins with the second, byte for byte.
    StartsWith,
    /// Whether the first string ends with the second.
    EndsWith,
    /// Whether the first string holds the second.
    Contains,
    /// SQL's `LIKE`.
    Like {
        /// A pattern whose escapes Spark has checked.
        pattern: String,
        /// The character that makes the next one stand for itself.
        escape: char,
    },
    /// Takes a string, a position that counts characters from one, and a length.
    Substring,
    /// The characters of a string, or the bytes of a binary value.
    Length,
    /// A part of a date, or of the reading of a wall clock.
    Extract(TimePart),
    /// The start of the unit that a date or an instant is in.
    Truncate {
        /// The unit.
        unit: TimeUnit,
        /// The zone whose calendar counts. A date has none.
        zone: Option<Zone>,
    },
    /// What a wall clock in the zone reads at an instant.
    ToLocal(Zone),
    /// The first instant at which a wall clock in the zone has a reading.
    ToInstant(Zone),
    /// Spark's `xxhash64` of the arguments, with this seed.
    XxHash64(i64),
    /// Whether a long may be in this bloom filter, which Spark serialized.
    MightContain(#[serde(with = "hex")] Vec<u8>),
    /// Iceberg's z-order key of the arguments. An instant counts in whole seconds.
    Interleave(ZOrder),
}

/// The parameters of [`Function::Interleave`].
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ZOrder {
    /// How many bytes of a string or a binary value count. Any other value gives eight.
    pub text_bytes: usize,
    /// The length of the key.
    pub key_bytes: usize,
    /// How far a float's bits are shifted to spread its sign, which differs between releases.
    pub float_shift: u32,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    /// `=`
    Eq,
    /// `<=>`, for which null equals null.
    NullSafeEq,
    /// `<`
    Lt,
    /// `<=`
    LtEq,
    /// `>`
    Gt,
    /// `>=`
    GtEq,
}

impl Comparison {
    /// The operator that gives the same result when the operands change places.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::NullSafeEq => self,
            Self::Lt => Self::Gt,
            Self::LtEq => Self::GtEq,
            Self::Gt => Self::Lt,
            Self::GtEq => Self::LtEq,
        }
    }
}

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`, or `div` for integers.
    Divide,
    /// `%`, whose result has the sign of the dividend.
    Remainder,
    /// `pmod`
    PositiveRemainder,
}

/// What Spark does with a result that its type cannot hold, or that is not defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EvalMode {
    /// An integer wraps around, and any other result is null.
    Legacy,
    /// The statement fails.
    Ansi,
    /// The result is null.
    Try,
}

/// A part of a date or a time. Each is the Spark function of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Spark's")]
pub enum TimePart {
    Year,
    Quarter,
    Month,
    WeekOfYear,
    DayOfYear,
    DayOfMonth,
    DayOfWeek,
    WeekDay,
    Hour,
    Minute,
    Second,
}

/// A span of the calendar or the clock. A week starts on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names are Spark's")]
pub enum TimeUnit {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
    Second,
    Millisecond,
}

/// The rules of a time zone. They come from the JVM, so that both sides use the same release of the
/// time zone database.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Zone {
    /// The seconds since 1970 at which the offset changes, in ascending order.
    pub transitions: Vec<i64>,
    /// The seconds that the clock is ahead of UTC: before the first transition, and after each.
    pub offsets: Vec<i32>,
    /// The second from which `transitions` is incomplete.
    pub known_until: i64,
}
