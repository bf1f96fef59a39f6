//! Collects the positions that one task deletes, and writes them as deletion vectors or as position
//! delete files.

use std::sync::Arc;

use bytes::Bytes;
use roaring::{RoaringBitmap, RoaringTreemap};
use serac_kernels::Strings;

use super::Writer;
use super::puffin::PuffinFile;
use crate::batch::Batch;
use crate::bitmaps::{Bitmaps, memory_of};
use crate::column::{Column, ColumnSet, Flat, Values, compressed};
use crate::deletes::{DECODING_EXPANSION, Loader, decode_vector, encode_vector};
use crate::error::{in_file, internal, invalid};
use crate::io::Sink;
use crate::memory::{Budget, Holder, Reservation};
use crate::spec::{VectorResult, VectorTarget, VectorsResult, VectorsSpec};
use crate::{Context, Result, ScanCache};

/// The positions in one batch of a position delete file.
const BATCH_ROWS: usize = 8192;

/// A set of positions for each of some data files, which the engine numbers from zero.
pub struct Vectors {
    bitmaps: Bitmaps,
    budget: Arc<Budget>,
}

impl Vectors {
    /// Creates an empty collection.
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self {
            bitmaps: Bitmaps::new(budget, Holder::Task),
            budget: Arc::clone(budget),
        }
    }

    /// Records `positions[i]` as deleted from the file numbered `files[i]`.
    pub fn add(&mut self, files: &[i32], positions: &[i64]) -> Result<()> {
        if files.len() != positions.len() || positions.iter().any(|&position| position < 0) {
            return Err(invalid!("a deleted position is negative or has no file"));
        }
        let mut rest = positions;
        for same_file in files.chunk_by(|a, b| a == b) {
            let run;
            (run, rest) = rest.split_at(same_file.len());
            add_run(self.bitmaps.with_room_for(index(same_file[0])?, run)?, run);
        }
        self.budget.note_progress();
        Ok(())
    }

    /// Adds the rows that a scan marked as deleted. `batch` must have two columns: each row's
    /// position, and a boolean that is true if the row is deleted.
    pub fn add_marked(&mut self, file: i32, batch: &Batch) -> Result<()> {
        let columns: Vec<_> = batch.columns.iter().map(|column| &column.values).collect();
        let [
            Values::Flat(Flat::Int64(positions)),
            Values::Flat(Flat::Bits(marks)),
        ] = columns[..]
        else {
            return Err(internal!("the batch is not of positions and marks"));
        };
        let deleted = compressed(positions, marks);
        self.add(&vec![file; deleted.len()], &deleted)
    }

    /// Adds the positions in the column `positions` of a scan's batch. Adds none and returns false
    /// unless the column `path` shows that all rows are from one file.
    pub fn add_column(
        &mut self,
        file: i32,
        batch: &Batch,
        [path, positions]: [usize; 2],
    ) -> Result<bool> {
        match (
            &batch.columns[path].values,
            &batch.columns[positions].values,
        ) {
            (Values::Constant { .. }, Values::Flat(Flat::Int64(positions))) => self
                .add(&vec![file; positions.len()], positions)
                .map(|()| true),
            _ => Ok(false),
        }
    }

    /// Adds the positions in a blob that [`take`](Self::take) returned, in this task or another.
    /// Returns the number of positions in the blob.
    pub fn merge(&mut self, file: i32, blob: Bytes) -> Result<u64> {
        let bytes = blob.len() * DECODING_EXPANSION;
        let bitmap = self.bitmaps.with_room(index(file)?, bytes)?;
        let positions = decode_vector(blob)?;
        *bitmap |= positions.to_bitmap()?;
        Ok(positions.len())
    }

    /// Removes a file's positions, and returns them as a blob.
    pub fn take(&mut self, file: i32) -> Result<Vec<u8>> {
        let bitmap = std::mem::take(self.bitmaps.with_room(index(file)?, 0)?);
        let _encoding = self.reserve_encoding(memory_of(&bitmap))?;
        encode_vector(&bitmap)
    }

    /// Writes one Puffin file with a deletion vector for each data file of `spec`. Each vector also
    /// includes all of that data file's earlier position deletes.
    pub fn write(
        &mut self,
        context: &Context,
        cache: &Arc<ScanCache>,
        spec: &VectorsSpec,
        sink: Box<dyn Sink>,
    ) -> Result<VectorsResult> {
        if spec.files.len() < self.bitmaps.sets.len() {
            return Err(internal!(
                "positions were collected for a file that is not listed"
            ));
        }
        let path = sink.path().to_owned();
        in_file(&path, || {
            let mut puffin = PuffinFile::new(sink)?;
            let empty = Bitmaps::new(&self.budget, Holder::Task);
            let mut collected = std::mem::replace(&mut self.bitmaps, empty);
            let mut bitmaps = collected.sets.drain(..);
            let mut result = VectorsResult::default();
            for file in &spec.files {
                let new = bitmaps.next().unwrap_or_default();
                let (mut bitmap, _encoding) = self.earlier(context, cache, &spec.id, file, &new)?;
                let before = bitmap.len();
                bitmap |= new;
                let (cardinality, new_positions) = (bitmap.len(), bitmap.len() - before);
                let mut vector = None;
                if new_positions > 0 || !spec.skips_unchanged {
                    let blob = encode_vector(&bitmap)?;
                    let offset = puffin.add_vector(&file.path, &blob, cardinality)?;
                    vector = Some(VectorResult {
                        offset,
                        length: blob.len(),
                        cardinality,
                        new_positions,
                    });
                }
                result.vectors.push(vector);
            }
            if result.vectors.iter().any(Option::is_some) {
                result.size = puffin.finish()?;
            }
            Ok(result)
        })
    }

    /// Gives `writer` the rows of a position delete file for the data files of `spec`, whose numbers
    /// are `numbers`. Each data file's earlier position deletes are included.
    pub fn write_rows(
        &mut self,
        context: &Context,
        cache: &Arc<ScanCache>,
        spec: &VectorsSpec,
        numbers: &[usize],
        writer: &mut Writer,
    ) -> Result<()> {
        for (file, &number) in spec.files.iter().zip(numbers) {
            let new = std::mem::take(self.bitmaps.with_room(number, 0)?);
            let (mut bitmap, _reserved) = self.earlier(context, cache, &spec.id, file, &new)?;
            bitmap |= new;
            let path = Arc::new(Column::from(Flat::Bytes(Strings::from_iter([&file.path]))));
            let mut positions = bitmap.iter().map(|position| position as i64).peekable();
            while positions.peek().is_some() {
                let positions: Vec<_> = positions.by_ref().take(BATCH_ROWS).collect();
                let (rows, value) = (positions.len(), Arc::clone(&path));
                let paths = Values::Constant { len: rows, value };
                let columns = vec![paths.into(), Flat::Int64(positions).into()];
                let batch = Batch::new(Arc::clone(writer.schema()), ColumnSet { rows, columns })?;
                writer.write(Arc::new(batch), vec![0, 1])?;
            }
        }
        Ok(())
    }

    /// Loads a data file's earlier position deletes, and reserves the memory to write them with `new`.
    fn earlier(
        &self,
        context: &Context,
        cache: &Arc<ScanCache>,
        write_id: &str,
        file: &VectorTarget,
        new: &RoaringTreemap,
    ) -> Result<(RoaringTreemap, Reservation)> {
        let mut loader = Loader::new(context, cache, write_id);
        let sets = loader.positions(&file.earlier, &file.path)?;
        let bytes: usize = sets.iter().map(|(_, set)| 2 * set.memory()).sum();
        let reservation = self.reserve_encoding(bytes + memory_of(new))?;
        let mut bitmap = RoaringTreemap::new();
        for (_, set) in sets {
            bitmap |= set.to_bitmap()?;
        }
        Ok((bitmap, reservation))
    }

    /// Reserves the memory needed to encode a bitmap of `bytes` and to verify it by reading it
    /// back.
    fn reserve_encoding(&self, bytes: usize) -> Result<Reservation> {
        let mut reservation = self.budget.reservation(Holder::Task);
        reservation.resize_or_wait(bytes * DECODING_EXPANSION)?;
        Ok(reservation)
    }
}

fn index(file: i32) -> Result<usize> {
    usize::try_from(file).map_err(|_| internal!("file number {file}"))
}

/// Adds `positions` to `bitmap`. A scan yields ascending positions that lie close together, and
/// building a bitmap from a bit array of them is far faster than inserting them one at a time.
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
    let mut run = RoaringBitmap::from_lsb0_bytes(first as u32, &bits);
    // With exactly 4,096 values in a container, `from_lsb0_bytes` builds a bitset, but readers
    // expect an array at that size. A union with itself converts it.
    run |= run.clone();
    *bitmap |= RoaringTreemap::from_bitmaps([(0, run)]);
}
