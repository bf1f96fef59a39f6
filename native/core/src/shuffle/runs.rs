//! Sorted rows on the local disk.

use std::collections::VecDeque;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use super::expanded::Shape;
use super::piece;
use crate::Result;
use crate::column::ColumnSet;
use crate::error::{corrupt, in_file};
use crate::memory::Budget;

/// An anonymous temporary file of runs. Its space is freed with its last run, or when the process
/// ends in any way.
pub struct RunFile {
    file: Arc<Spilled>,
    len: u64,
}

struct Spilled {
    file: File,
    /// What errors call the file.
    name: String,
}

/// The pieces of one sorted sequence that have not been read yet.
pub struct Run {
    file: Arc<Spilled>,
    /// The place and the checksum of each piece.
    pieces: VecDeque<(Range<u64>, u32)>,
    /// The most memory that one piece takes while it is merged.
    pub largest: usize,
}

impl RunFile {
    pub fn create(budget: &Budget) -> Result<Self> {
        let folder = budget.spill_folder()?;
        let name = format!("a sort's spill file in {}", folder.display());
        let file = in_file(&name, || Ok(tempfile::tempfile_in(folder)?))?;
        let file = Arc::new(Spilled { file, name });
        Ok(Self { file, len: 0 })
    }

    /// The bytes written.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Writes all that `next` returns as one run. It gives rows with the memory that they take.
    pub fn write_run(
        &mut self,
        mut next: impl FnMut() -> Result<Option<(ColumnSet, usize)>>,
    ) -> Result<Run> {
        let (mut pieces, mut largest, mut bytes) = (VecDeque::new(), 0, Vec::new());
        while let Some((rows, memory)) = next()? {
            piece::write(&rows, &mut bytes)?;
            let (start, Spilled { file, name }) = (self.len, &*self.file);
            in_file(name, || Ok(file.write_all_at(&bytes, start)?))?;
            self.len += bytes.len() as u64;
            pieces.push_back((start..self.len, crc32fast::hash(&bytes)));
            largest = memory.max(largest);
        }
        Ok(Run {
            file: Arc::clone(&self.file),
            pieces,
            largest,
        })
    }
}

impl Run {
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn read_next(&mut self, shapes: &[Shape]) -> Result<Option<ColumnSet>> {
        let Some((range, checksum)) = self.pieces.pop_front() else {
            return Ok(None);
        };
        in_file(&self.file.name, || {
            let mut bytes = vec![0; (range.end - range.start) as usize];
            self.file.file.read_exact_at(&mut bytes, range.start)?;
            match crc32fast::hash(&bytes) == checksum {
                true => piece::read(&bytes, shapes).map(Some),
                false => Err(corrupt!("the bytes read are not those that were written")),
            }
        })
    }
}
