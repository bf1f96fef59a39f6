//! An immutable set of row positions that converts quickly to a mask, one Roaring container at a
//! time.
//!
//! The `roaring` crate validates and builds bitmaps, but does not expose their containers. A set
//! therefore keeps the portable serialization, whose dense containers are already masks, together
//! with an index of the containers.

use std::ops::Range;

use bytes::{Buf, Bytes};
use roaring::RoaringTreemap;
use serac_kernels::Mask;

use crate::Result;
use crate::error::{corrupt, ensure};

const CONTAINER_SPAN: u64 = 1 << 16;
const MAX_ARRAY_VALUES: usize = 4096;
const COOKIE_WITH_RUNS: u32 = 12347;
/// A bitmap with run containers has a table of offsets only from this many containers up.
const MIN_CONTAINERS_WITH_OFFSETS: usize = 4;

/// Positions of rows in one file.
///
/// ```
/// use serac_core::positions::Positions;
///
/// let deleted = Positions::new(&[3u64, 70_000].into())?;
/// assert_eq!(deleted.mask(69_999..70_002).ones().collect::<Vec<_>>(), [1]);
/// # Ok::<(), serac_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Positions {
    serialized: Bytes,
    containers: Vec<Container>,
    len: u64,
}

#[derive(Clone, Debug)]
struct Container {
    first: u64,
    kind: Kind,
    body: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Array,
    Bitmap,
    Runs,
}

impl Positions {
    /// The positions in `bitmap`.
    pub fn new(bitmap: &RoaringTreemap) -> Result<Self> {
        let mut serialized = Vec::with_capacity(bitmap.serialized_size());
        bitmap.serialize_into(&mut serialized)?;
        Self::index(serialized.into(), bitmap.len())
    }

    /// Validates a 64-bit Roaring bitmap in the portable format, and wraps it without copying.
    pub fn deserialize(serialized: Bytes) -> Result<Self> {
        let len = parse(&serialized)?.len();
        Self::index(serialized, len)
    }

    /// The number of positions.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The memory that the set uses, in bytes.
    pub fn memory(&self) -> usize {
        self.serialized.len() + size_of_val(&self.containers[..])
    }

    /// Converts the set to a `roaring` bitmap, which supports operations such as union.
    pub fn to_bitmap(&self) -> Result<RoaringTreemap> {
        parse(&self.serialized)
    }

    /// Ranges that together hold all of the positions.
    pub(crate) fn spans(&self) -> impl Iterator<Item = Range<u64>> {
        (self.containers.iter()).map(|c| c.first..c.first.saturating_add(CONTAINER_SPAN))
    }

    /// One bit for each row of `rows`, set where the row is in this set.
    pub fn mask(&self, rows: Range<u64>) -> Mask {
        let mut mask = Mask::default();
        let skipped = self
            .containers
            .partition_point(|c| c.first | (CONTAINER_SPAN - 1) < rows.start);
        for container in self.containers[skipped..]
            .iter()
            .take_while(|c| c.first < rows.end)
        {
            let start = rows.start.max(container.first);
            let end = rows.end.min(container.first.saturating_add(CONTAINER_SPAN));
            let within = (start - container.first) as usize..(end - container.first) as usize;
            let part = container
                .kind
                .mask(&self.serialized[container.body.clone()], within);
            if part.len() as u64 == rows.end - rows.start {
                return part;
            }
            mask.append_filled((start - rows.start) as usize - mask.len(), false);
            mask.append(&part);
        }
        mask.append_filled((rows.end - rows.start) as usize - mask.len(), false);
        mask
    }

    fn index(serialized: Bytes, len: u64) -> Result<Self> {
        let containers = containers(&serialized);
        let containers = containers.ok_or_else(|| corrupt!("the bitmap ends too soon"))?;
        let rising = containers.is_sorted_by(|a, b| a.first < b.first);
        ensure!(rising, "the bitmap's keys do not rise");
        Ok(Self {
            serialized,
            containers,
            len,
        })
    }
}

fn parse(serialized: &[u8]) -> Result<RoaringTreemap> {
    RoaringTreemap::deserialize_from(serialized).map_err(|e| corrupt!("invalid bitmap: {e}"))
}

fn containers(serialized: &[u8]) -> Option<Vec<Container>> {
    let mut rest = serialized;
    let mut containers = Vec::new();
    for _ in 0..rest.try_get_u64_le().ok()? {
        let high = u64::from(rest.try_get_u32_le().ok()?) << 32;
        let cookie = rest.try_get_u32_le().ok()?;
        let has_runs = cookie & 0xffff == COOKIE_WITH_RUNS;
        let count = if has_runs {
            (cookie >> 16) + 1
        } else {
            rest.try_get_u32_le().ok()?
        } as usize;
        let run_flags = rest.split_off(..if has_runs { count.div_ceil(8) } else { 0 })?;
        let mut headers = rest.split_off(..count * 4)?;
        if !has_runs || count >= MIN_CONTAINERS_WITH_OFFSETS {
            rest.split_off(..count * 4)?;
        }
        for index in 0..count {
            let first = high | u64::from(headers.get_u16_le()) << 16;
            let values = usize::from(headers.get_u16_le()) + 1;
            let (kind, size) = if has_runs && run_flags[index / 8] >> (index % 8) & 1 == 1 {
                (Kind::Runs, usize::from(rest.try_get_u16_le().ok()?) * 4)
            } else if values <= MAX_ARRAY_VALUES {
                (Kind::Array, values * 2)
            } else {
                (Kind::Bitmap, CONTAINER_SPAN as usize / 8)
            };
            let start = serialized.len() - rest.len();
            rest.split_off(..size)?;
            containers.push(Container {
                first,
                kind,
                body: start..start + size,
            });
        }
    }
    Some(containers)
}

impl Kind {
    fn mask(self, body: &[u8], rows: Range<usize>) -> Mask {
        let number = |bytes: &[u8; 2]| usize::from(u16::from_le_bytes(*bytes));
        let numbers = body.as_chunks::<2>().0;
        match self {
            Self::Bitmap => Mask::from_bytes(body, rows.start, rows.len()),
            Self::Array => {
                let mut words = vec![0; rows.len().div_ceil(64)];
                let skipped = numbers.partition_point(|row| number(row) < rows.start);
                for row in numbers[skipped..]
                    .iter()
                    .map(number)
                    .take_while(|&row| row < rows.end)
                {
                    words[(row - rows.start) / 64] |= 1 << ((row - rows.start) % 64);
                }
                Mask::from_words(words, rows.len())
            }
            Self::Runs => {
                let span =
                    |[first, more]: &[[u8; 2]; 2]| number(first)..number(first) + number(more) + 1;
                let runs = numbers.as_chunks::<2>().0;
                let skipped = runs.partition_point(|run| span(run).end <= rows.start);
                let mut mask = Mask::filled(rows.len(), false);
                for run in runs[skipped..]
                    .iter()
                    .map(span)
                    .take_while(|run| run.start < rows.end)
                {
                    let (start, end) = (run.start.max(rows.start), run.end.min(rows.end));
                    mask.fill(start - rows.start..end - rows.start, true);
                }
                mask
            }
        }
    }
}
