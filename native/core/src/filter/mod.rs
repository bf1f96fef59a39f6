//! Tests columns against constants: on rows, and on statistics to skip pages and row groups.
//!
//! This is the quick path for the commonest conditions. The `expr` module evaluates all others.

mod bind;
mod condition;
mod integer_set;
mod key;
mod ranges;

pub use bind::constant;
pub use condition::{Bounds, Condition};
pub use key::{Key, double_rank, float_rank};
pub use ranges::Ranges;
use serac_kernels::Mask;

use crate::Result;
use crate::column::{Column, Leaf};

/// A test of one field against constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    IsNull,
    NotNull,
    Lt,
    LtEq,
    Gt,
    GtEq,
    In,
    NotIn,
    /// The negation of null-safe equality.
    NullOrNotIn,
    StartsWith,
    NotStartsWith,
}

/// A predicate bound to the columns of a batch.
#[derive(Clone, Debug)]
pub enum Filter {
    /// Passes everything when empty.
    All(Vec<Filter>),
    /// Passes nothing when empty.
    Any(Vec<Filter>),
    One(Box<Condition>),
}

impl Default for Filter {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

impl From<Condition> for Filter {
    fn from(condition: Condition) -> Self {
        Self::One(Box::new(condition))
    }
}

impl Filter {
    /// The [`rank`](Self::rank) of a test that is not a filter. It comes before null tests alone,
    /// which Spark adds for every column that a condition names, and which drop few rows.
    pub const EXPRESSION_RANK: usize = 5;

    /// Estimates selectivity from the filter's form. A lower rank is likely to drop more rows.
    pub fn rank(&self) -> usize {
        match self {
            Self::One(condition) => condition.rank().unwrap_or(Self::EXPRESSION_RANK + 1),
            _ => Self::EXPRESSION_RANK - 1,
        }
    }

    /// Builds the OR of `parts`. If one part passes all rows, the result is the empty filter, so
    /// that no column is decoded to test it.
    fn any(parts: Vec<Self>) -> Self {
        let passes_all = |part: &Self| matches!(part, Self::All(parts) if parts.is_empty());
        match parts.iter().any(passes_all) {
            true => Self::default(),
            false => Self::Any(parts),
        }
    }

    /// Builds the AND of `parts`. Conditions on the same field are merged, and those likely to drop
    /// the most rows come first.
    pub fn all(parts: Vec<Self>) -> Self {
        let mut conditions: Vec<Box<Condition>> = Vec::new();
        let mut others = Vec::new();
        for part in parts.into_iter().flat_map(Self::into_conjuncts) {
            match part {
                Self::One(new) => match conditions.iter_mut().find(|old| old.can_intersect(&new)) {
                    Some(old) => old.intersect(*new),
                    None => conditions.push(new),
                },
                other => others.push(other),
            }
        }
        let mut parts: Vec<_> = conditions
            .into_iter()
            .map(Self::One)
            .chain(others)
            .collect();
        parts.sort_by_key(Self::rank);
        Self::All(parts)
    }

    /// Splits this filter into parts that a row must all pass.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self {
            Self::All(parts) => parts,
            other => vec![other],
        }
    }

    pub fn conditions(&self) -> Vec<&Condition> {
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().flat_map(Self::conditions).collect()
            }
            Self::One(condition) => vec![condition],
        }
    }

    /// Whether any row may pass the filter. `may_pass` answers that for a single condition.
    pub fn may_match(&self, may_pass: &mut impl FnMut(&Condition) -> Result<bool>) -> Result<bool> {
        let rows =
            self.candidate_rows(&mut |condition| may_pass(condition).map(Ranges::constant))?;
        Ok(!rows.is_constant(false))
    }

    /// The rows that may pass the filter. `rows_of` answers that for a single condition.
    pub fn candidate_rows(
        &self,
        rows_of: &mut impl FnMut(&Condition) -> Result<Ranges<usize>>,
    ) -> Result<Ranges<usize>> {
        let (parts, is_all) = match self {
            Self::One(condition) => return rows_of(condition),
            Self::All(parts) => (parts, true),
            Self::Any(parts) => (parts, false),
        };
        let mut rows = Ranges::constant(is_all);
        for part in parts {
            if rows.is_constant(!is_all) {
                break;
            }
            let more = part.candidate_rows(rows_of)?;
            rows = if is_all {
                rows.intersection(&more)
            } else {
                rows.union(&more)
            };
        }
        Ok(rows)
    }

    /// Which of `rows` rows pass. Only the columns that the conditions name are looked at.
    pub fn evaluate(&mut self, columns: &[Column], rows: usize) -> Result<Mask> {
        match self {
            Self::One(condition) => {
                let leaf = Leaf::at(columns, &condition.path)?;
                Ok(condition.evaluate(&leaf))
            }
            Self::All(parts) => {
                parts
                    .iter_mut()
                    .try_fold(Mask::filled(rows, true), |mut all, part| {
                        all &= &part.evaluate(columns, rows)?;
                        Ok(all)
                    })
            }
            Self::Any(parts) => {
                parts
                    .iter_mut()
                    .try_fold(Mask::filled(rows, false), |mut any, part| {
                        any |= &part.evaluate(columns, rows)?;
                        Ok(any)
                    })
            }
        }
    }
}
