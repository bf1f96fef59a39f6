//! Loads [`Delete::AllBut`], under which a split gives only the rows that some deletes name.

use std::sync::Arc;

use super::{DECODING_EXPANSION, DataFile, Loader, equality_deletes};
use crate::Result;
use crate::bitmaps::Bitmaps;
use crate::file::Deleted;
use crate::memory::Holder;
use crate::positions::Positions;
use crate::spec::Delete;

/// The deletes whose rows alone are wanted, if there are any.
pub fn all_but(deletes: &[Delete]) -> Option<&[Delete]> {
    deletes.iter().find_map(|delete| match delete {
        Delete::AllBut(kept) => Some(&kept[..]),
        _ => None,
    })
}

impl Loader<'_> {
    /// Whether the deleted positions show, without opening `data`, that none of its rows is wanted.
    pub fn wants_no_row(mut self, deletes: &[Delete], data: &DataFile) -> Result<bool> {
        let Some(kept) = all_but(deletes).filter(|kept| equality_deletes(kept).next().is_none())
        else {
            return Ok(false);
        };
        let deleted = Deleted {
            kept_positions: Some(self.named_rows(kept, data)?),
            positions: self.positions(deletes, &data.file.path)?,
            ..Deleted::default()
        };
        Ok(deleted.leaves_no_row())
    }

    /// The positions in `data` that any of `deletes` names.
    pub(super) fn named_rows(
        &mut self,
        deletes: &[Delete],
        data: &DataFile,
    ) -> Result<Arc<Positions>> {
        let listed = self.positions(deletes, &data.file.path)?;
        if let ([(_, only)], None) = (&listed[..], equality_deletes(deletes).next()) {
            return Ok(Arc::clone(only));
        }
        let mut all = Bitmaps::new(&self.context.budget, Holder::Task);
        all.with_room(0, 0)?;
        for (_, positions) in listed {
            let set = all.with_room(0, DECODING_EXPANSION * positions.memory())?;
            *set |= positions.to_bitmap()?;
        }
        for equality in equality_deletes(deletes) {
            let matched = self.matching_rows(equality, data)?;
            *all.with_room(0, matched.serialized_memory())? |= &matched.sets[0];
        }
        (self.held).own(all.serialized_memory(), || Positions::new(&all.sets[0]))
    }
}
