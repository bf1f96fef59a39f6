//! Evaluates Spark's expressions on whole columns.
//!
//! Nothing here raises one of Spark's errors. Wherever Spark would fail, and on rare input such as
//! a string that is not UTF-8, evaluation ends as [`Unsure`]. Spark then evaluates that batch
//! itself, so the result or the error is its own.

mod arithmetic;
mod branches;
mod cast;
mod compare;
mod compile;
mod decimal;
mod hash;
mod operand;
mod pattern;
mod per_entry;
mod scalar;
mod text;
mod time;
mod z_order;

use std::borrow::Cow;
use std::sync::Arc;

pub use cast::nearest_double;
pub use operand::{Operand, Texts};
use per_entry::PerEntry;
use scalar::Scalar;
use serac_kernels::Mask;

use crate::column::{Column, Values};
use crate::filter::Condition;
use crate::schema::{FieldPath, Primitive};
use crate::spec::ZOrder;

/// Only Spark can say what the result is for one of the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsure;

pub type Evaluated<T> = Result<T, Unsure>;

/// An upper bound on a row's bytes in an intermediate column, apart from the text of a string. A
/// value takes up to 16, and is copied once as it is expanded or converted.
const VALUE_BYTES: usize = 32;

/// An expression that is bound to the columns of a batch. A clone shares its large constants.
#[derive(Clone, Debug)]
pub struct Expression {
    operation: Operation,
    pub kind: Primitive,
    inputs: Vec<Expression>,
}

/// What an [`Expression`] does with its inputs.
#[derive(Clone, Debug)]
enum Operation {
    Field(FieldPath),
    /// Whether a field of any type is null.
    FieldIsNull(FieldPath),
    /// A column of one row, or `None` for null.
    Constant(Option<Arc<Column>>),
    Opaque,
    PerEntry(Box<PerEntry>),
    /// AND if `decided_by` is false, and OR if it is true.
    Logic {
        decided_by: bool,
    },
    Case,
    Coalesce,
    AssertNotNull,
    IsNull,
    NullSafeEq,
    In {
        list: Box<Condition>,
        has_null: bool,
    },
    XxHash64(i64),
    ZOrder(ZOrder),
    /// A function that is null whenever an argument is.
    Scalar(Arc<Scalar>),
}

impl Expression {
    /// The expression's value in each row. `active` has a bit for each row, and the value of a row
    /// whose bit is clear is arbitrary. Such a row never makes the result unsure.
    pub fn evaluate<'a>(&mut self, columns: &'a [Column], active: &Mask) -> Evaluated<Operand<'a>> {
        let (inputs, rows) = (&mut self.inputs[..], active.len());
        let column = match &mut self.operation {
            Operation::Field(path) => {
                return Ok(Operand::new(field_at_path(columns, path), self.kind));
            }
            Operation::FieldIsNull(path) => compare::is_null(&field_at_path(columns, path)),
            Operation::Constant(None) => Values::Null(rows).into(),
            Operation::Constant(Some(value)) => Column::from(Values::Constant {
                len: rows,
                value: Arc::clone(value),
            }),
            Operation::Opaque => return Err(Unsure),
            Operation::PerEntry(per_entry) => {
                per_entry.evaluate(&mut inputs[0], columns, active)?
            }
            Operation::Logic { decided_by } => {
                branches::logic(*decided_by, inputs, columns, active)?
            }
            Operation::Case => branches::case(self.kind, inputs, columns, active)?,
            Operation::Coalesce => branches::coalesce(self.kind, inputs, columns, active)?,
            Operation::AssertNotNull => {
                return not_null(inputs[0].evaluate(columns, active)?, active);
            }
            Operation::IsNull => compare::is_null(&inputs[0].evaluate(columns, active)?.column),
            Operation::NullSafeEq => compare::null_safe_eq(&evaluate_all(inputs, columns, active)?),
            Operation::In { list, has_null } => {
                compare::is_in(inputs[0].evaluate(columns, active)?, list, *has_null)?
            }
            Operation::XxHash64(seed) => {
                hash::xxhash64(&evaluate_all(inputs, columns, active)?, *seed)
            }
            Operation::ZOrder(spec) => {
                z_order::keys(spec, &evaluate_all(inputs, columns, active)?)?
            }
            Operation::Scalar(function) => {
                function.apply(&evaluate_all(inputs, columns, active)?, self.kind, active)?
            }
        };
        Ok(Operand::new(Cow::Owned(column), self.kind))
    }

    /// The path of the field that the expression is, if it is nothing more than a field.
    pub fn as_field(&self) -> Option<&FieldPath> {
        match &self.operation {
            Operation::Field(path) => Some(path),
            _ => None,
        }
    }

    /// The top-level columns that the expression reads.
    pub fn columns(&self) -> Vec<usize> {
        match &self.operation {
            Operation::Field(path) | Operation::FieldIsNull(path) => vec![path[0]],
            Operation::PerEntry(per_entry) => vec![per_entry.path[0]],
            _ => self.inputs.iter().flat_map(Self::columns).collect(),
        }
    }

    /// An upper bound on the bytes of the result on `rows` rows of `columns`.
    pub fn result_memory(&self, columns: &[Column], rows: usize) -> usize {
        match &self.operation {
            Operation::Field(path) if path.len() == 1 => 0,
            _ => rows * VALUE_BYTES + self.text_bytes(columns, rows),
        }
    }

    /// An upper bound on the memory that evaluation needs while it runs, apart from the result.
    pub fn working_memory(&self, columns: &[Column], rows: usize) -> usize {
        if let Operation::PerEntry(per_entry) = &self.operation {
            return per_entry.working_memory(&self.inputs[0], columns, rows);
        }
        let results = self
            .inputs
            .iter()
            .map(|input| input.result_memory(columns, rows));
        let held = match self.operation {
            // These operations drop each input's result before they evaluate the next input.
            Operation::Logic { .. } | Operation::Case | Operation::Coalesce => {
                self.result_memory(columns, rows) + results.max().unwrap_or(0)
            }
            _ => results.sum(),
        };
        let below = self
            .inputs
            .iter()
            .map(|input| input.working_memory(columns, rows));
        held + below.max().unwrap_or(0)
    }

    /// An upper bound on the total length of the result's strings.
    fn text_bytes(&self, columns: &[Column], rows: usize) -> usize {
        let of_inputs = |columns| -> usize {
            let sizes = self
                .inputs
                .iter()
                .map(|input| input.text_bytes(columns, rows));
            sizes.sum()
        };
        match &self.operation {
            _ if !self.kind.is_bytes() => 0,
            Operation::Field(path) => columns[path[0]].expanded_size(),
            Operation::Constant(Some(value)) => rows * value.expanded_size(),
            Operation::ZOrder(spec) => rows * z_order::row_memory(spec, self.inputs.len()),
            Operation::PerEntry(per_entry) => of_inputs(&columns[per_entry.path[0]..]),
            _ => of_inputs(columns),
        }
    }
}

fn not_null<'a>(value: Operand<'a>, active: &Mask) -> Evaluated<Operand<'a>> {
    let mut nulls = !value.valid_rows();
    nulls &= active;
    if nulls.any() { Err(Unsure) } else { Ok(value) }
}

fn evaluate_all<'a>(
    expressions: &mut [Expression],
    columns: &'a [Column],
    active: &Mask,
) -> Evaluated<Vec<Operand<'a>>> {
    let evaluate = |expression: &mut Expression| expression.evaluate(columns, active);
    expressions.iter_mut().map(evaluate).collect()
}

/// The column at `path`, which is null wherever a struct around it is.
pub fn field_at_path<'a>(columns: &'a [Column], path: &[usize]) -> Cow<'a, Column> {
    match path {
        [index] => Cow::Borrowed(&columns[*index]),
        _ => Cow::Owned(nested_field(&columns[path[0]], &path[1..])),
    }
}

fn nested_field(parent: &Column, path: &[usize]) -> Column {
    let mut field = match (&parent.values, path.split_first()) {
        (_, None) => return parent.clone(),
        (Values::Struct { fields, .. }, Some((&index, rest))) => nested_field(&fields[index], rest),
        (Values::Constant { len, value }, _) => match nested_field(value, path) {
            null if !operand::valid_rows(&null).any() => Values::Null(*len).into(),
            value => Column::from(Values::Constant {
                len: *len,
                value: Arc::new(value),
            }),
        },
        _ => Values::Null(parent.len()).into(),
    };
    if let Some(outer) = &parent.validity {
        *field.validity.get_or_insert_with(|| outer.clone()) &= outer;
    }
    field
}
