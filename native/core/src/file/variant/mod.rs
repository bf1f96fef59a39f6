//! Reads variants that are *shredded*, which means stored partly as typed columns, and reads the
//! values at given paths of any variant.
//!
//! The stored columns are decoded like any struct's, and then turned into the wanted form here.

mod binary;
mod exact;
mod keys;
mod plan;
mod stored;

use serac_kernels::{Mask, Strings};

use self::exact::ExactValues;
use self::keys::KeyTable;
use self::stored::{Group, Rebuilder, Shredding};
use crate::Result;
use crate::column::{Column, Flat, Leaf, Values};
use crate::error::{corrupt, internal};
use crate::schema::{Host, Primitive};
use crate::spec::PathStep;

/// How to turn a variant's stored columns into the wanted field.
pub struct VariantPlan {
    shredding: Shredding,
    /// The number of shredded object fields, at any depth.
    field_count: usize,
    host: Host,
    /// The wanted values, or `None` for the whole variant.
    extractions: Option<Vec<Extraction>>,
}

/// One of [`VariantRules::paths`](crate::spec::VariantRules::paths).
struct Extraction {
    path: Vec<PathStep>,
    exact_type: Option<Primitive>,
}

impl VariantPlan {
    /// Converts `stored`, which is a struct of the value, the typed value and the metadata.
    pub(super) fn apply(&self, stored: &Column) -> Result<Column> {
        let Values::Struct { len, fields } = &stored.values else {
            return Err(internal!("a stored variant is not a struct"));
        };
        let rows = Rows {
            plan: self,
            present: (stored.validity.clone()).unwrap_or_else(|| Mask::filled(*len, true)),
            root: Group::new(stored, &self.shredding)?,
            metadata: Leaf::at(fields, &[2])?,
        };
        let Some(extractions) = &self.extractions else {
            return rows.variants_at(&[], |_, _| Ok(false));
        };
        let fields = extractions.iter().map(|wanted| rows.extract(wanted));
        Ok(Column {
            values: Values::Struct {
                len: *len,
                fields: fields.collect::<Result<_>>()?,
            },
            validity: stored.validity.clone(),
        })
    }
}

/// The stored variants of one batch.
struct Rows<'a> {
    plan: &'a VariantPlan,
    present: Mask,
    root: Group<'a>,
    metadata: Leaf<'a>,
}

impl Rows<'_> {
    fn extract(&self, wanted: &Extraction) -> Result<Column> {
        let len = self.present.len();
        let mut exact = wanted.exact_type.map(|kind| ExactValues::new(kind, len));
        let others = self.variants_at(&wanted.path, |row, value| match &mut exact {
            Some(exact) => exact.offer(row, value),
            None => Ok(false),
        })?;
        let exact = exact.map_or(Values::Null(len).into(), ExactValues::finish);
        let fields = vec![exact, others];
        Ok(Values::Struct { len, fields }.into())
    }

    /// Returns the variants at `path`. A row is null if it has none, or if `takes` its value.
    fn variants_at(
        &self,
        path: &[PathStep],
        mut takes: impl FnMut(usize, &[u8]) -> Result<bool>,
    ) -> Result<Column> {
        let len = self.present.len();
        let mut table = KeyTable::new(self.plan.field_count);
        let mut rebuilder = Rebuilder::new(self.plan.host);
        let mut values = Strings::with_capacity(0, 0);
        let mut slots = vec![0; len];
        let mut validity = Mask::filled(len, false);
        for row in self.present.ones() {
            let metadata = stored::bytes(&self.metadata, row)
                .ok_or_else(|| corrupt!("a variant has no metadata"))?;
            let (slot, keys) = table.keys_of(metadata)?;
            if let Some(value) = rebuilder.value_at(&self.root, row, path, keys)?
                && !takes(row, value)?
            {
                values.push(value);
                slots[row] = slot;
                validity.fill(row..row + 1, true);
            }
        }
        if !validity.any() {
            return Ok(Values::Null(len).into());
        }
        let values = Flat::Bytes(values.spread(&validity)).into();
        let validity = Some(validity).filter(|validity| !validity.all());
        let metadata = Values::Dictionary {
            keys: slots,
            entries: Flat::Bytes(table.finish()?).into(),
        };
        let fields = [values, metadata.into()].map(|part: Column| Column {
            validity: validity.clone(),
            ..part
        });
        Ok(Column {
            values: Values::Struct {
                len,
                fields: fields.into(),
            },
            validity,
        })
    }
}
