//! Reads a split once for its sort values alone, so that only its top rows are decoded in full.

use super::opener::{OpenSplit, Opener};
use crate::Result;
use crate::file::Deleted;
use crate::keys::KeyColumns;
use crate::memory::Holder;
use crate::metrics::Metrics;
use crate::positions::Positions;
use crate::schema::{Field, FieldId, Literal, Primitive, Type};
use crate::spec::Generated;

/// The ids that the search for top rows gives to its column of positions, and to the columns that it
/// does not read. No table has a negative id.
const RANKED_POSITION_ID: FieldId = -1;
const UNREAD_ID: FieldId = -2;

impl Opener {
    /// If the plan wants only the top rows, searches the prepared split for them, and has its reader
    /// skip all others.
    pub fn keep_only_top_rows(&self, split: &mut OpenSplit) -> Result<()> {
        let (Some(top), Some(ranking)) = (&self.plan.top, &self.ranking) else {
            return Ok(());
        };
        // A scan that returns deleted rows would mark the unwanted ones as deleted too.
        let generated = |field: &Field| split.spec.generated.get(&field.id);
        if (split.fields.iter()).any(|field| matches!(generated(field), Some(Generated::Deleted))) {
            return Ok(());
        }
        // The other columns are read as nulls, so that each keeps its index.
        let delete_keys = split.keys.iter().flat_map(KeyColumns::top_level);
        let needed = Vec::from_iter(
            top.columns()
                .chain(self.plan.filter.columns())
                .chain(delete_keys),
        );
        let (mut fields, mut generated) = (split.fields.clone(), split.spec.generated.clone());
        for (_, field) in (fields.iter_mut().enumerate()).filter(|(at, _)| !needed.contains(at)) {
            field.id = UNREAD_ID;
        }
        fields.push(Field::new(
            RANKED_POSITION_ID,
            "position",
            Type::Primitive(Primitive::Long),
        ));
        generated.insert(UNREAD_ID, Generated::Constant(Literal::Null));
        generated.insert(RANKED_POSITION_ID, Generated::Position);
        let mut data = self.data_file(&split.spec, &fields);
        data.projection.generated = &generated;

        let mut first_pass = self.reader(&data, &split.keys, self.filter())?;
        first_pass.set_deleted(Deleted {
            tally: Some(Metrics::default()),
            ..split.reader.take_deleted()
        });
        let (file, filter) = (split.spec.file.path.as_str().into(), &self.plan.filter);
        let working = &mut self.context.budget.reservation(Holder::Task);
        let wanted = top
            .clone()
            .search(&mut first_pass, &file, filter, ranking, working)?;
        let mut deleted = first_pass.take_deleted();
        deleted.wanted = wanted.as_ref().map(Positions::new).transpose()?;
        // A search that gave up has seen only some deleted rows, and the second pass sees them all.
        if let Some(tally) = deleted.tally.take().filter(|_| wanted.is_some()) {
            self.context.metrics.add_deleted_of(&tally);
        }
        split.reader.set_deleted(deleted);
        Ok(())
    }
}
