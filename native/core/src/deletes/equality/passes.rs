//! Applies equality deletes that do not fit in memory.
//!
//! The build and probe sides are swapped: the hash table holds as many of the data file's keys as
//! fit, and the delete files are streamed against it. A small data file therefore needs only one
//! pass, however many keys are deleted.

use serac_kernels::Strings;

use super::positions_of;
use super::table::{KeyTable, Slot};
use crate::Result;
use crate::bitmaps::Bitmaps;
use crate::deletes::{DataFile, Loader};
use crate::memory::Holder;
use crate::spec::EqualityDeletes;

/// Matched positions are added to their set this many at a time.
const POSITIONS_AT_ONCE: usize = 4096;

impl Loader<'_> {
    /// The positions in `data` that `deletes` match, as one set.
    pub(in crate::deletes) fn resolve_in_passes(
        &self,
        deletes: &EqualityDeletes,
        data: &DataFile,
    ) -> Result<Bitmaps> {
        let (mut reader, key) = self.data_keys(deletes, data)?;

        self.cache.evict_idle();
        // Use half of the share, leaving the rest to the data file's and delete file's readers.
        // Below `floor`, a pass would cover so few rows that waiting for memory is quicker.
        let budget = &self.context.budget;
        let allowance = budget.share_of_a_core() / 2;
        let floor = allowance / 2;
        let mut reservation = budget.reservation(Holder::Task);
        let mut deleted = Bitmaps::new(budget, Holder::Task);
        deleted.with_room(0, 0)?;
        let mut peak = 0;
        let mut pass = Pass::default();
        while let Some(batch) = reader.next_batch()? {
            let keys = key.encode(&batch.columns)?;
            let positions = positions_of(&batch)?;
            let needed = pass.memory_with(&keys);
            if needed > floor && (needed > allowance || !reservation.try_resize(needed)) {
                self.finish_pass(std::mem::take(&mut pass), deletes, &mut deleted)?;
            }
            reservation.resize_or_wait(pass.memory_with(&keys))?;
            peak = peak.max(reservation.bytes());
            let mut positions = positions.iter();
            pass.table.insert(&keys, i64::MIN, |slot| {
                pass.rows.extend(positions.next().map(|&at| (slot, at)))
            });
        }
        self.finish_pass(pass, deletes, &mut deleted)?;
        self.context.metrics.peak_memory.raise_to(peak);
        Ok(deleted)
    }

    fn finish_pass(
        &self,
        mut pass: Pass,
        deletes: &EqualityDeletes,
        deleted: &mut Bitmaps,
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
        for rows in pass.rows.chunks(POSITIONS_AT_ONCE) {
            let matched = rows
                .iter()
                .filter(|(slot, _)| pass.table.sequence(*slot) > deletes.data_sequence);
            let positions: Vec<_> = matched.map(|&(_, position)| position).collect();
            let set = deleted.with_room_for(0, &positions)?;
            set.extend(positions.iter().map(|&position| position as u64));
        }
        Ok(())
    }
}

/// The data rows that one pass covers: a table of their keys, and each row's slot in that table
/// together with its position in the file.
#[derive(Default)]
struct Pass {
    table: KeyTable,
    rows: Vec<(Slot, i64)>,
}

impl Pass {
    /// The peak memory of this pass while `keys` are inserted.
    fn memory_with(&self, keys: &Strings) -> usize {
        // The list of rows may double as it grows.
        let rows = (self.rows.len() + keys.len()) * size_of::<(Slot, i64)>() * 2;
        self.table.memory_with(keys.len(), keys.data().len()) + rows
    }
}
