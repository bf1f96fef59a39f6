//! Collects the positions that one task deletes, and writes them as deletion vectors.

use std::sync::Arc;

use bytes::Bytes;
use roaring::{RoaringBitmap, RoaringTreemap};
use serde::{Deserialize, Serialize};

use super::puffin::{PuffinFile, VectorReport};
use crate::deletes::{DeleteCache, Deletes, Loader, decode_vector, encode_vector};
use crate::error::{in_file, internal, invalid};
use crate::io::Sink;
use crate::memory::{Budget, Holder, Reservation};
use crate::request::parse;
use crate::{Context, Result};

/// What a scattered position takes in a bitmap.
const BYTES_PER_POSITION: usize = 2;

#[derive(Deserialize)]
struct Request {
    /// The same for all tasks of one write, and for no others.
    id: String,
    /// In the order of their numbers.
    files: Vec<DataFile>,
}

#[derive(Deserialize)]
struct DataFile {
    path: String,
    earlier: Deletes,
}

#[derive(Serialize)]
struct Report {
    size: u64,
    vectors: Vec<VectorReport>,
}

/// A set of positions for each of some data files, which the engine numbers from zero.
pub struct Vectors {
    bitmaps: Vec<RoaringTreemap>,
    reservation: Reservation,
}

impl Vectors {
    /// No positions yet.
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self {
            bitmaps: Vec::new(),
            reservation: budget.reservation(Holder::Task),
        }
    }

    /// Adds each of `positions` to the file beside it in `files`.
    pub fn add(&mut self, files: &[i32], positions: &[i64]) -> Result<()> {
        if files.len() != positions.len() || positions.iter().any(|&position| position < 0) {
            return Err(invalid!("a deleted position is negative or has no file"));
        }
        let mut rest = positions;
        for same_file in files.chunk_by(|a, b| a == b) {
            let run;
            (run, rest) = rest.split_at(same_file.len());
            add_run(self.bitmap(same_file[0])?, run);
        }
        self.grow(positions.len() * BYTES_PER_POSITION);
        Ok(())
    }

    /// Adds the positions in a blob that [`take`](Self::take) gave, in this task or another, and
    /// counts them.
    pub fn merge(&mut self, file: i32, blob: Bytes) -> Result<u64> {
        self.grow(blob.len());
        let positions = decode_vector(blob)?;
        *self.bitmap(file)? |= positions.to_bitmap()?;
        Ok(positions.len())
    }

    /// Removes a file's positions, and returns them as a blob.
    pub fn take(&mut self, file: i32) -> Result<Vec<u8>> {
        encode_vector(&std::mem::take(self.bitmap(file)?))
    }

    /// Writes one Puffin file with a vector for each file of `request`, which also holds all of that
    /// file's earlier position deletes. Describes the result in JSON.
    pub fn write(
        &mut self,
        context: &Context,
        cache: &Arc<DeleteCache>,
        request: &[u8],
        sink: Box<dyn Sink>,
    ) -> Result<Vec<u8>> {
        let request: Request = parse(request)?;
        if request.files.len() < self.bitmaps.len() {
            return Err(internal!(
                "positions were collected for a file that is not listed"
            ));
        }
        let path = sink.path().to_owned();
        let report = in_file(&path, || {
            let mut puffin = PuffinFile::new(sink)?;
            let mut bitmaps = std::mem::take(&mut self.bitmaps).into_iter();
            let mut vectors = Vec::new();
            for file in &request.files {
                let mut bitmap = bitmaps.next().unwrap_or_default();
                let mut loader = Loader::new(context, cache, &request.id);
                for earlier in loader.positions(&file.earlier, &file.path)? {
                    bitmap |= earlier.to_bitmap()?;
                }
                vectors.push(puffin.add_vector(
                    &file.path,
                    &encode_vector(&bitmap)?,
                    bitmap.len(),
                )?);
            }
            Ok(Report {
                size: puffin.finish()?,
                vectors,
            })
        })?;
        self.reservation.resize(0);
        serde_json::to_vec(&report).map_err(|e| internal!("{e}"))
    }

    fn bitmap(&mut self, file: i32) -> Result<&mut RoaringTreemap> {
        let index = usize::try_from(file).map_err(|_| internal!("file number {file}"))?;
        if index >= self.bitmaps.len() {
            self.bitmaps.resize_with(index + 1, RoaringTreemap::new);
        }
        Ok(&mut self.bitmaps[index])
    }

    /// The estimate only rises, so it is replaced by a count whenever it has doubled.
    fn grow(&mut self, bytes: usize) {
        let (before, after) = (self.reservation.bytes(), self.reservation.bytes() + bytes);
        let has_doubled = after.leading_zeros() < before.leading_zeros();
        let counted = || {
            self.bitmaps
                .iter()
                .map(RoaringTreemap::serialized_size)
                .sum::<usize>()
        };
        self.reservation.resize(if has_doubled {
            counted().max(after / 2)
        } else {
            after
        });
    }
}

/// A scan gives rising positions close together, which make a bitmap far faster as bits than one
/// at a time.
fn add_run(bitmap: &mut RoaringTreemap, positions: &[i64]) {
    const MIN_RUN: usize = 64;
    let (min, max) = positions
        .iter()
        .fold((i64::MAX, 0), |(min, max), &p| (min.min(p), max.max(p)));
    let first = min & !7;
    let bytes = (max - first) as usize / 8 + 1;
    if positions.len() < MIN_RUN || bytes > positions.len() * 8 || max > i64::from(u32::MAX - 8) {
        return bitmap.extend(positions.iter().map(|&position| position as u64));
    }
    let mut bits = vec![0u8; bytes];
    positions
        .iter()
        .for_each(|&position| bits[(position - first) as usize / 8] |= 1 << (position % 8));
    *bitmap |=
        RoaringTreemap::from_bitmaps([(0, RoaringBitmap::from_lsb0_bytes(first as u32, &bits))]);
}
