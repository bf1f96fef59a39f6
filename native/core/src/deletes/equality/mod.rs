//! Equality delete files: rows of key values that delete every older row with the same key.

mod passes;
mod shared;
mod table;

use serac_kernels::Strings;

use super::{DataFile, Loader};
use crate::Result;
use crate::bitmaps::Bitmaps;
use crate::column::{ColumnSet, Flat, Values, compressed};
use crate::error::internal;
use crate::file::{FileReader, Projection, ReadOptions};
use crate::keys::KeyColumns;
use crate::memory::Holder;
use crate::schema::{Field, POSITION_ID, Primitive, Type};
use crate::spec::{EqualityDeletes, EqualityFile, Generated};

impl EqualityFile {
    fn path(&self) -> &str {
        &self.delete.file.path
    }
}

/// Reads the encoded keys of one equality delete file, a batch at a time.
struct KeyReader {
    reader: FileReader,
    key: KeyColumns,
}

impl KeyReader {
    fn next_keys(&mut self) -> Result<Option<Strings>> {
        self.reader
            .next_batch()?
            .map(|batch| self.key.encode(&batch.columns))
            .transpose()
    }
}

/// The positions in a batch of [`Loader::data_keys`].
fn positions_of(batch: &ColumnSet) -> Result<&[i64]> {
    match &batch.columns[0].values {
        Values::Flat(Flat::Int64(positions)) => Ok(positions),
        _ => Err(internal!("positions are not of 64 bits")),
    }
}

impl Loader<'_> {
    /// The positions in `data` that `deletes` match, as one set.
    pub(super) fn matching_rows(
        &self,
        deletes: &EqualityDeletes,
        data: &DataFile,
    ) -> Result<Bitmaps> {
        let (mut reader, key) = self.data_keys(deletes, data)?;
        let Some(probe) = self.shared_probe(deletes, &key)? else {
            drop(reader);
            return self.resolve_in_passes(deletes, data);
        };
        let mut matched = Bitmaps::new(&self.context.budget, Holder::Task);
        matched.with_room(0, 0)?;
        while let Some(batch) = reader.next_batch()? {
            let positions = compressed(positions_of(&batch)?, &probe.matches(&batch.columns)?);
            let set = matched.with_room_for(0, &positions)?;
            set.extend(positions.iter().map(|&position| position as u64));
        }
        Ok(matched)
    }

    /// Opens `data` to read each row's position, and then the key columns of `deletes`.
    fn data_keys(
        &self,
        deletes: &EqualityDeletes,
        data: &DataFile,
    ) -> Result<(FileReader, KeyColumns)> {
        let mut fields = vec![Field::new(
            POSITION_ID,
            "_pos",
            Type::Primitive(Primitive::Long),
        )];
        let key = KeyColumns::find_or_add(&deletes.key, &mut fields)?;
        let mut generated = data.projection.generated.clone();
        generated.insert(POSITION_ID, Generated::Position);
        let projection = Projection {
            fields: &fields,
            generated: &generated,
            ..data.projection
        };
        let options = ReadOptions {
            split: data.split.clone(),
            equality_columns: key.top_level(),
            ..ReadOptions::default()
        };
        let reader = FileReader::open(&self.uncounted, data.file, projection, options)?;
        Ok((reader, key))
    }

    fn key_reader(&self, deletes: &EqualityDeletes, file: &EqualityFile) -> Result<KeyReader> {
        let mut fields = Vec::new();
        let key = KeyColumns::find_or_add(&deletes.key, &mut fields)?;
        let projection = Projection::of(&fields);
        let reader = FileReader::open(
            &self.uncounted,
            &file.delete.file,
            projection,
            ReadOptions {
                equality_columns: key.top_level(),
                ..ReadOptions::default()
            },
        )?;
        self.context.metrics.delete_files_read.add(1);
        Ok(KeyReader { reader, key })
    }
}
