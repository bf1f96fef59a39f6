//! A view of one primitive field, however deep in structs it lies.

use std::borrow::Cow;
use std::sync::Arc;

use serac_kernels::Mask;

use super::{Column, Flat, Values};
use crate::Result;
use crate::error::internal;

pub struct Leaf<'a> {
    pub len: usize,
    pub values: LeafValues<'a>,
    /// The rows that are not null. A bit is clear if the field or any enclosing struct is null.
    pub validity: Option<Cow<'a, Mask>>,
}

pub enum LeafValues<'a> {
    Null,
    Flat(&'a Flat),
    Dictionary(&'a [u32], &'a Arc<Flat>),
    Constant(&'a Flat),
}

impl<'a> Leaf<'a> {
    pub fn at(columns: &'a [Column], path: &[usize]) -> Result<Self> {
        let mut column = &columns[path[0]];
        let mut validity = column.validity.as_ref().map(Cow::Borrowed);
        let len = column.len();
        let mut is_constant = false;
        for &index in &path[1..] {
            if let Values::Constant { value, .. } = &column.values {
                (column, is_constant) = (value, true);
            }
            let Values::Struct { fields, .. } = &column.values else {
                break;
            };
            column = &fields[index];
            match (&mut validity, &column.validity) {
                (Some(outer), Some(inner)) => *outer.to_mut() &= inner,
                (None, inner) => validity = inner.as_ref().map(Cow::Borrowed),
                (Some(_), None) => {}
            }
        }
        let not_primitive = || internal!("the field at {path:?} is not primitive");
        let values = match &column.values {
            Values::Null(_) => LeafValues::Null,
            Values::Flat(flat) if is_constant => LeafValues::Constant(flat),
            Values::Flat(flat) => LeafValues::Flat(flat),
            Values::Dictionary { keys, entries } => LeafValues::Dictionary(keys, entries),
            Values::Constant { value, .. } => match &value.values {
                Values::Flat(flat) => LeafValues::Constant(flat),
                _ => return Err(not_primitive()),
            },
            _ => return Err(not_primitive()),
        };
        Ok(Self {
            len,
            values,
            validity,
        })
    }

    /// A value for each row, or `None` if the field is null throughout.
    pub fn flat(&self) -> Option<Cow<'a, Flat>> {
        match self.values {
            LeafValues::Null => None,
            LeafValues::Flat(flat) => Some(Cow::Borrowed(flat)),
            LeafValues::Dictionary(keys, entries) => Some(Cow::Owned(
                entries.gather_valid(keys, self.validity.as_deref()),
            )),
            LeafValues::Constant(value) => Some(Cow::Owned(value.gather(&vec![0; self.len]))),
        }
    }
}
