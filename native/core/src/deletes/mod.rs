//! Loads a data file's deletes, of every kind, as positions and key probes.

mod all_but;
mod delta;
mod equality;
mod position_file;
mod vector;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use all_but::all_but;
pub(crate) use vector::DECODING_EXPANSION;
pub use vector::{decode_vector, encode_vector};

use crate::file::{Deleted, Projection};
use crate::keys::KeyColumns;
use crate::memory::{Holder, Reservation};
use crate::metrics::DeleteKind;
use crate::positions::Positions;
use crate::schema::Field;
use crate::spec::{Delete, EqualityDeletes, FileRef};
use crate::{Context, Result, ScanCache};

/// The equality deletes among `deletes`.
pub(crate) fn equality_deletes(deletes: &[Delete]) -> impl Iterator<Item = &EqualityDeletes> {
    deletes.iter().filter_map(|delete| match delete {
        Delete::Equality(equality) => Some(equality),
        _ => None,
    })
}

/// Adds to `fields` any key columns of the equality deletes that are missing from it. Returns the
/// location of the key columns for each equality delete.
pub(crate) fn add_keys(deletes: &[Delete], fields: &mut Vec<Field>) -> Result<Vec<KeyColumns>> {
    equality_deletes(deletes)
        .map(|equality| KeyColumns::find_or_add(&equality.key, fields))
        .collect()
}

/// The part of a data file whose deletes are wanted.
pub(crate) struct DataFile<'a> {
    pub file: &'a FileRef,
    pub split: Range<u64>,
    pub projection: Projection<'a>,
}

/// Keeps loaded deletes in the cache and in the budget while they are in use.
pub(crate) struct HeldDeletes {
    entries: Vec<Arc<dyn Any + Send + Sync>>,
    reservation: Reservation,
}

impl HeldDeletes {
    /// Builds a set of positions with `make`, reserving `bytes` while it runs. Afterwards the set's
    /// actual size stays reserved.
    fn own(
        &mut self,
        bytes: usize,
        make: impl FnOnce() -> Result<Positions>,
    ) -> Result<Arc<Positions>> {
        let before = self.reservation.bytes();
        self.reservation.resize_or_wait(before + bytes)?;
        let positions = make()?;
        self.reservation
            .resize_or_wait(before + positions.memory())?;
        Ok(positions.into())
    }
}

/// Loads the deletes of one data file.
pub(crate) struct Loader<'a> {
    context: &'a Context,
    /// The context for reading delete files. It has separate metrics, so that delete files do not
    /// count towards the scan's bytes and pages read.
    uncounted: Context,
    cache: &'a Arc<ScanCache>,
    /// The scan's id, which prefixes its cache keys so that nothing is shared between scans.
    scope: &'a str,
    held: HeldDeletes,
}

impl<'a> Loader<'a> {
    pub fn new(context: &'a Context, cache: &'a Arc<ScanCache>, scope: &'a str) -> Self {
        Self {
            context,
            uncounted: Context {
                metrics: Arc::default(),
                ..context.clone()
            },
            cache,
            scope,
            held: HeldDeletes {
                entries: Vec::new(),
                reservation: context.budget.reservation(Holder::Task),
            },
        }
    }

    /// Loads the positions that Iceberg's deletion vectors and position delete files delete from
    /// the file at `data_path`.
    pub fn positions(
        &mut self,
        deletes: &[Delete],
        data_path: &str,
    ) -> Result<Vec<(DeleteKind, Arc<Positions>)>> {
        let mut sets = Vec::new();
        for delete in deletes {
            match delete {
                Delete::Vector(vector) => {
                    let read = || vector.read(&self.uncounted, &[vector::PORTABLE]);
                    sets.push((DeleteKind::Vector, self.held.own(vector.memory(), read)?));
                }
                Delete::PositionFile(file) => {
                    let positions = self.position_file(file, data_path)?;
                    sets.extend(positions.map(|positions| (DeleteKind::PositionFile, positions)));
                }
                Delete::Equality(_) | Delete::DeltaVector(_) | Delete::AllBut(_) => {}
            }
        }
        Ok(sets)
    }

    /// Loads all `deletes` of `data`. `keys` must be the result of [`add_keys`] for the fields of
    /// `data`.
    pub fn load(
        mut self,
        deletes: &[Delete],
        keys: &[KeyColumns],
        data: &DataFile,
    ) -> Result<(Deleted, HeldDeletes)> {
        let mut deleted = Deleted {
            positions: self.positions(deletes, &data.file.path)?,
            ..Deleted::default()
        };
        if let Some(kept) = all_but(deletes) {
            deleted.kept_positions = Some(self.named_rows(kept, data)?);
            if deleted.leaves_no_row() {
                return Ok((deleted, self.held));
            }
        }
        for delete in deletes {
            let Delete::DeltaVector(vector) = delete else {
                continue;
            };
            let positions = self
                .held
                .own(vector.memory(), || vector.read(&self.uncounted))?;
            match vector.keeps_its_rows {
                true => deleted.kept_positions = Some(positions),
                false => deleted.positions.push((DeleteKind::Vector, positions)),
            }
        }
        for (equality, key) in equality_deletes(deletes).zip(keys) {
            match self.shared_probe(equality, key)? {
                Some(probe) => deleted.probes.push(probe),
                None => {
                    let matched = self.resolve_in_passes(equality, data)?;
                    let bytes = matched.serialized_memory();
                    let matched = self.held.own(bytes, || Positions::new(&matched.sets[0]))?;
                    deleted.positions.push((DeleteKind::Equality, matched));
                }
            }
        }
        Ok((deleted, self.held))
    }
}
