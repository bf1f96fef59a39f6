//! Builds a column from its decoded leaves.

use std::sync::Arc;

use serac_kernels::Mask;

use super::plan::Node;
use super::stored_schema::Level;
use crate::Result;
use crate::column::{Column, Flat, Leaf, Values};
use crate::decode::{Decoded, Levels};
use crate::error::{ensure, internal};

/// Builds `len` rows of `node`, moving their values out of `leaves`.
///
/// The engine reads the result through raw pointers, so every length is checked.
pub fn assemble(node: &Node, len: usize, leaves: &mut [Decoded]) -> Result<Column> {
    let column = match *node {
        Node::Null => Values::Null(len).into(),
        Node::Constant(ref value) => Values::Constant {
            len,
            value: Arc::clone(value),
        }
        .into(),
        Node::Primitive { leaf, level } => {
            let slots = slots(&leaves[leaf].levels, level);
            leaves[leaf].take_column(slots.as_ref())?
        }
        Node::Struct {
            leaf,
            level,
            ref fields,
        } => {
            let validity = validity(&leaves[leaf].levels, level, len)?;
            let fields = fields.iter().map(|field| assemble(field, len, leaves));
            Column {
                values: Values::Struct {
                    len,
                    fields: fields.collect::<Result<_>>()?,
                },
                validity,
            }
        }
        Node::Variant {
            ref stored,
            ref plan,
        } => plan.apply(&assemble(stored, len, leaves)?)?,
        Node::List {
            leaf,
            level,
            ref element,
        } => {
            let levels = &leaves[leaf].levels;
            let validity = validity(levels, level, len)?;
            let (Some(lists), Some(elements)) =
                (slots(levels, level), slots(levels, level.of_elements()))
            else {
                return Ok(Values::Null(len).into());
            };
            let offsets = elements.ranks(&lists);
            ensure!(offsets[0] == 0, "a list element belongs to no list");
            let elements = Box::new(assemble(element, elements.count(), leaves)?);
            Column {
                values: Values::List { offsets, elements },
                validity,
            }
        }
    };
    ensure!(
        column.len() == len,
        "a field has {} values, expected {len}",
        column.len()
    );
    Ok(column)
}

/// Returns the entries that hold a field at `level`, null or not, or `None` if all entries do.
fn slots(levels: &Levels, level: Level) -> Option<Mask> {
    if levels.repetition.is_empty() {
        return None;
    }
    let mut slots = Mask::from_values(&levels.repetition, |found| found <= level.repetition);
    slots &= &Mask::from_values(&levels.definition, |found| found >= level.exists);
    Some(slots)
}

fn validity(levels: &Levels, level: Level, len: usize) -> Result<Option<Mask>> {
    if level.defined == level.exists {
        return Ok(None);
    }
    let defined = Mask::from_values(&levels.definition, |found| found >= level.defined);
    let validity = slots(levels, level)
        .map(|slots| defined.compress(&slots))
        .unwrap_or(defined);
    ensure!(
        validity.len() == len,
        "a field has {} levels, expected {len}",
        validity.len()
    );
    Ok(Some(validity).filter(|validity| !validity.all()))
}

/// Returns the values of `stored`, with each null replaced by that row's `inherited` value.
pub fn fill_nulls(stored: Column, inherited: Vec<i64>) -> Result<Column> {
    let stored = [stored];
    let leaf = Leaf::at(&stored, &[0])?;
    let values = match (leaf.flat().as_deref(), &leaf.validity) {
        (None, _) => inherited,
        (Some(Flat::Int64(values)), None) => values.clone(),
        (Some(Flat::Int64(values)), Some(validity)) => {
            let pairs = values.iter().zip(inherited).enumerate();
            pairs
                .map(|(row, (&own, other))| if validity.get(row) { own } else { other })
                .collect()
        }
        _ => return Err(internal!("an inherited column is not of 64 bits")),
    };
    Ok(Flat::Int64(values).into())
}
