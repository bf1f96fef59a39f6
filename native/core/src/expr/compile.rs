//! Binds an expression from a spec to the columns of a batch, and prepares its constants.

use std::sync::Arc;

use super::hash::BloomFilter;
use super::pattern::Pattern;
use super::{Expression, Operation, PerEntry, Scalar, z_order};
use crate::Result;
use crate::error::internal;
use crate::filter::{Condition, constant};
use crate::schema::{Field, FieldPath, Literal, Primitive, field_at, primitive_at};
use crate::spec::{Comparison, Expr, Function};

impl Expression {
    pub fn compile(expr: &Expr, fields: &[Field]) -> Result<Self> {
        bind(expr, fields).map(Self::on_dictionaries)
    }

    /// Puts a [`PerEntry`] operation above each largest part that computes on just one field.
    fn on_dictionaries(mut self) -> Self {
        let mut paths = Vec::new();
        self.collect_paths(&mut paths);
        match paths.split_first() {
            Some((&first, rest))
                if !self.inputs.is_empty()
                    && rest.iter().all(|&other| other == first)
                    && self.reads_values() =>
            {
                let operation = Operation::PerEntry(Box::new(PerEntry::new(first.clone())));
                self.read_first_column();
                Self::new(operation, self.kind, vec![self])
            }
            _ => {
                self.inputs = self.inputs.into_iter().map(Self::on_dictionaries).collect();
                self
            }
        }
    }

    fn collect_paths<'a>(&'a self, paths: &mut Vec<&'a FieldPath>) {
        if let Operation::Field(path) | Operation::FieldIsNull(path) = &self.operation {
            paths.push(path);
        }
        self.inputs
            .iter()
            .for_each(|input| input.collect_paths(paths));
    }

    fn reads_values(&self) -> bool {
        self.as_field().is_some() || self.inputs.iter().any(Self::reads_values)
    }

    fn read_first_column(&mut self) {
        if let Operation::Field(path) | Operation::FieldIsNull(path) = &mut self.operation {
            path[0] = 0;
        }
        self.inputs.iter_mut().for_each(Self::read_first_column);
    }

    fn new(operation: Operation, kind: Primitive, inputs: Vec<Self>) -> Self {
        Self {
            operation,
            kind,
            inputs,
        }
    }
}

fn bind(expr: &Expr, fields: &[Field]) -> Result<Expression> {
    let leaf = |operation, kind| Ok(Expression::new(operation, kind, Vec::new()));
    match expr {
        Expr::Opaque => leaf(Operation::Opaque, Primitive::Boolean),
        Expr::Column(path) => match primitive_at(fields, path) {
            Some(kind) => leaf(Operation::Field(path.clone()), kind.in_spark()),
            None => Err(internal!("there is no primitive field at {path:?}")),
        },
        Expr::Constant { value, kind } => {
            let value = constant(value, *kind)?.map(|value| Arc::new(value.into()));
            leaf(Operation::Constant(value), *kind)
        }
        Expr::Call {
            function,
            arguments,
            kind,
        } => {
            if let (Function::IsNull, [Expr::Column(path)]) = (function, &arguments[..]) {
                field_at(fields, path)?;
                return leaf(Operation::FieldIsNull(path.clone()), *kind);
            }
            let inputs = arguments.iter().map(|argument| bind(argument, fields));
            let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
            let operation = operation_of(function, arguments, &mut inputs)?;
            Ok(Expression::new(operation, *kind, inputs))
        }
    }
}

/// Chooses the operation for `function`. A constant that becomes part of it is removed from
/// `inputs`, which are the bound `arguments`.
fn operation_of(
    function: &Function,
    arguments: &[Expr],
    inputs: &mut Vec<Expression>,
) -> Result<Operation> {
    let scalar = match (function, arguments) {
        (Function::And, _) => return Ok(Operation::Logic { decided_by: false }),
        (Function::Or, _) => return Ok(Operation::Logic { decided_by: true }),
        (Function::Case, _) => return Ok(Operation::Case),
        (Function::Coalesce, _) => return Ok(Operation::Coalesce),
        (Function::AssertNotNull, [_]) => return Ok(Operation::AssertNotNull),
        (Function::IsNull, [_]) => return Ok(Operation::IsNull),
        (Function::Compare(Comparison::NullSafeEq), [_, _]) => return Ok(Operation::NullSafeEq),
        (Function::XxHash64(seed), [_, ..]) => return Ok(Operation::XxHash64(*seed)),
        (Function::Interleave(spec), [_, ..]) if arguments.len() <= z_order::MAX_COLUMNS => {
            return Ok(Operation::ZOrder(spec.clone()));
        }
        (Function::In(values), [_]) => {
            return Ok(Operation::In {
                list: Box::new(Condition::one_of(vec![0], inputs[0].kind, values)?),
                has_null: values.contains(&Literal::Null),
            });
        }
        (
            Function::StartsWith | Function::EndsWith | Function::Contains,
            [
                _,
                Expr::Constant {
                    value: Literal::Value(text),
                    ..
                },
            ],
        ) => {
            inputs.pop();
            let any_before = !matches!(function, Function::StartsWith);
            let any_after = !matches!(function, Function::EndsWith);
            Scalar::Match(Pattern::around(text, any_before, any_after))
        }
        (Function::StartsWith, _) => Scalar::TestTexts(<[u8]>::starts_with),
        (Function::EndsWith, _) => Scalar::TestTexts(<[u8]>::ends_with),
        (Function::Contains, _) => {
            Scalar::TestTexts(|text, part| memchr::memmem::find(text, part).is_some())
        }
        (Function::Like { pattern, escape }, _) => Scalar::Match(Pattern::like(pattern, *escape)),
        (Function::Not, _) => Scalar::Not,
        (Function::Compare(op), _) => Scalar::Compare(*op),
        (Function::Arithmetic { op, mode }, _) => Scalar::Arithmetic(*op, *mode),
        (Function::Cast(mode), _) => Scalar::Cast(*mode),
        (Function::Unscaled, _) => Scalar::Unscaled,
        (Function::Normalize, _) => Scalar::Normalize,
        (Function::Substring, _) => Scalar::Substring,
        (Function::Length, _) => Scalar::Length,
        (Function::Extract(part), _) => Scalar::Extract(*part),
        (Function::Truncate { unit, zone }, _) => Scalar::Truncate(*unit, zone.clone()),
        (Function::ToLocal(zone), _) => Scalar::ToLocal(zone.clone()),
        (Function::ToInstant(zone), _) => Scalar::ToInstant(zone.clone()),
        (Function::MightContain(bytes), _) => match BloomFilter::parse(bytes) {
            Some(filter) => Scalar::MightContain(filter),
            None => return Ok(Operation::Opaque),
        },
        (
            Function::AssertNotNull
            | Function::IsNull
            | Function::XxHash64(_)
            | Function::Interleave(_)
            | Function::In(_)
            | Function::InLongs(_),
            _,
        ) => {
            return Err(internal!(
                "{function:?} cannot be evaluated on its arguments"
            ));
        }
    };
    Ok(Operation::Scalar(Arc::new(scalar)))
}
