//! Applies equality deletes that do not fit in memory.
//!
//! The sides change places: the table takes as many of the data's keys as fit, and the delete files
//! stream past it. So a small data file takes one pass, however many keys are deleted.

use roaring::RoaringTreemap;

use super::EqualityDeletes;
use super::keys::KeyColumns;
use super::table::{KeyTable, Slot};
use crate::Result;
use crate::column::{Flat, Values};
use crate::deletes::{DataFile, Loader};
use crate::error::internal;
use crate::file::{FileReader, Generated, Projection, ReadOptions};
use crate::memory::Holder;
use crate::positions::Positions;
use crate::schema::{Field, POSITION_ID, Primitive, Type};

impl Loader<'_> {
    /// The positions in `data` that `deletes` match.
    pub(in crate::deletes) fn resolve_in_passes(
        &self,
        deletes: &EqualityDeletes,
        data: &DataFile,
    ) -> Result<Positions> {
        let mut fields = vec![Field::new(
            POSITION_ID,
            "_pos",
            Type::Primitive(Primitive::Long),
        )];
        let key = KeyColumns::find_or_add(&deletes.key, &mut fields)?;
        let mut generated = vec![(POSITION_ID, Generated::Position)];
        generated.extend_from_slice(data.projection.generated);
        let projection = Projection {
            fields: &fields,
            generated: &generated,
            ..data.projection
        };
        let options = ReadOptions {
            split: data.split.clone(),
            ..ReadOptions::default()
        };
        let mut reader = FileReader::open(&self.uncounted, data.file, projection, options)?;

        self.cache.evict_idle();
        // With less than the floor, each batch would make a pass of its own.
        let budget = &self.context.budget;
        let allowance = (budget.fair_share() / 4 * 3).max(budget.share() / 4);
        let mut reservation = self.context.budget.reservation(Holder::Task);
        let mut deleted = RoaringTreemap::new();
        let mut pass = Pass::default();
        while let Some(batch) = reader.next_batch()? {
            let keys = key.encode(&batch.columns)?;
            let Values::Flat(Flat::Int64(positions)) = &batch.columns[0].values else {
                return Err(internal!("positions are not of 64 bits"));
            };
            // The list of rows may double as it grows.
            let rows_memory = (pass.rows.len() + keys.len()) * size_of::<(Slot, i64)>() * 2;
            let needed = pass.table.memory_with(keys.len(), keys.data().len()) + rows_memory;
            if needed > allowance {
                self.finish(std::mem::take(&mut pass), deletes, &mut deleted)?;
            } else {
                reservation.resize(reservation.bytes().max(needed));
            }
            let mut positions = positions.iter();
            pass.table.insert(&keys, i64::MIN, |slot| {
                pass.rows.extend(positions.next().map(|&at| (slot, at)))
            });
        }
        self.finish(pass, deletes, &mut deleted)?;
        self.context
            .metrics
            .peak_memory
            .raise_to(reservation.bytes());
        Positions::new(&deleted)
    }

    fn finish(
        &self,
        mut pass: Pass,
        deletes: &EqualityDeletes,
        deleted: &mut RoaringTreemap,
    ) -> Result<()> {
        if pass.rows.is_empty() {
            return Ok(());
        }
        for file in &deletes.files {
            let mut reader = self.key_reader(deletes, file)?;
            while let Some(keys) = reader.next_keys()? {
                pass.table.raise(&keys, file.sequence);
            }
        }
        let matched = pass
            .rows
            .iter()
            .filter(|(slot, _)| pass.table.sequence(*slot) > deletes.data_sequence);
        deleted.extend(matched.map(|&(_, position)| position as u64));
        Ok(())
    }
}

/// Some rows of the data file: their keys, and each row's key and position.
#[derive(Default)]
struct Pass {
    table: KeyTable,
    rows: Vec<(Slot, i64)>,
}
