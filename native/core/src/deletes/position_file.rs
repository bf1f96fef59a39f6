//! Position delete files: Parquet rows of a data file's path and a position in it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use roaring::RoaringTreemap;

use super::{DeleteFile, Loader};
use crate::Result;
use crate::column::{Batch, Flat, Leaf, LeafValues};
use crate::error::{corrupt, ensure, in_file, lock};
use crate::file::{FileReader, Projection, ReadOptions};
use crate::filter::{Filter, Operation, Predicate};
use crate::memory::{Holder, Reservation};
use crate::positions::{BYTES_PER_POSITION, Positions};
use crate::schema::{Field, FieldId, Literal, Primitive, Type};

const PATH_ID: FieldId = FieldId::MAX - 101;
const POS_ID: FieldId = FieldId::MAX - 102;

type ByPath = HashMap<Vec<u8>, Arc<Positions>>;

/// A whole delete file, once the first task that needs it has decoded it.
type Shared = Mutex<Option<(ByPath, Reservation)>>;

impl Loader<'_> {
    /// The positions that `file` deletes from the data file at `data_path`.
    pub(super) fn position_file(
        &mut self,
        file: &DeleteFile,
        data_path: &str,
    ) -> Result<Option<Arc<Positions>>> {
        let key = format!("{} positions {}", self.scope, file.file.path);
        let shared = self.cache.entry(key, Shared::default)?;
        self.held.entries.push(Arc::clone(&shared) as _);

        let mut loaded = lock(&shared);
        if loaded.is_none() {
            let mut reservation = self.context.budget.reservation(Holder::Cache);
            if !self.cache.make_room(
                &mut reservation,
                file.rows.saturating_mul(BYTES_PER_POSITION),
            ) {
                drop(loaded);
                let own = self
                    .decode(file, Some(data_path))?
                    .remove(data_path.as_bytes());
                return Ok(own.map(|positions| self.held.own(positions)));
            }
            let by_path = self.decode(file, None)?;
            reservation.resize(
                by_path
                    .iter()
                    .map(|(path, set)| path.len() + set.memory())
                    .sum(),
            );
            *loaded = Some((by_path, reservation));
        }
        Ok(loaded
            .as_ref()
            .and_then(|(by_path, _)| by_path.get(data_path.as_bytes()).cloned()))
    }

    fn decode(&self, file: &DeleteFile, only: Option<&str>) -> Result<ByPath> {
        let required = |id, name, kind| Field {
            required: true,
            ..Field::new(id, name, Type::Primitive(kind))
        };
        let fields = [
            required(PATH_ID, "file_path", Primitive::String),
            required(POS_ID, "pos", Primitive::Long),
        ];
        let predicate = only.map(|path| Predicate::Test {
            field: PATH_ID,
            op: Operation::In,
            values: vec![Literal::Value(path.into())],
        });
        let filter = Filter::bind(&predicate.unwrap_or_default(), &fields)?;
        let options = ReadOptions {
            filter,
            ..ReadOptions::default()
        };
        let mut reader = FileReader::open(
            &self.uncounted,
            &file.file,
            Projection::of(&fields),
            options,
        )?;

        let mut bitmaps = HashMap::new();
        while let Some(batch) = reader.next_batch()? {
            in_file(&file.file.path, || add_batch(&batch, &mut bitmaps))?;
        }
        self.context.metrics.delete_files_read.add(1);
        let sets = bitmaps
            .into_iter()
            .map(|(path, bitmap)| Ok((path, Arc::new(Positions::new(&bitmap)?))));
        sets.collect()
    }
}

fn add_batch(batch: &Batch, bitmaps: &mut HashMap<Vec<u8>, RoaringTreemap>) -> Result<()> {
    let (paths, positions) = (
        Leaf::at(&batch.columns, &[0])?,
        Leaf::at(&batch.columns, &[1])?,
    );
    let has_nulls = || corrupt!("a position delete is null");
    let values = positions.flat();
    let (Some(Flat::Int64(values)), None, None) =
        (values.as_deref(), &positions.validity, &paths.validity)
    else {
        return Err(has_nulls());
    };
    ensure!(
        values.iter().all(|&position| position >= 0),
        "a deleted position is negative"
    );

    let mut add = |path: &[u8], rows: Range<usize>| {
        let bitmap = bitmaps.entry(path.to_vec()).or_default();
        let run = values[rows].iter().map(|&position| position as u64);
        // Files should be sorted, and appending is much the faster.
        if bitmap.append(run.clone()).is_err() {
            bitmap.extend(run);
        }
    };
    match paths.values {
        LeafValues::Dictionary(keys, entries) => {
            let Flat::Bytes(entries) = &**entries else {
                return Err(has_nulls());
            };
            runs(batch.rows, |row| keys[row])
                .for_each(|run| add(entries.get(keys[run.start] as usize), run));
        }
        LeafValues::Flat(Flat::Bytes(paths)) => {
            runs(batch.rows, |row| paths.get(row)).for_each(|run| add(paths.get(run.start), run));
        }
        _ => return Err(has_nulls()),
    }
    Ok(())
}

/// The stretches of rows with equal values.
fn runs<T: PartialEq>(
    rows: usize,
    value: impl Fn(usize) -> T,
) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = Some(end).filter(|&start| start < rows)?;
        end = (start + 1..rows)
            .find(|&row| value(row) != value(start))
            .unwrap_or(rows);
        Some(start..end)
    })
}
