//! One Parquet data file: its row groups, its footer, and the metrics for its manifest entry.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::writer::SerializedFileWriter;

use super::column;
use super::cores::CoreClaim;
use super::layout::Layout;
use super::output::Output;
use crate::column::Column;
use crate::encode::{ChunkEncoder, Spill, Summary};
use crate::error::internal;
use crate::io::Sink;
use crate::spec::{ColumnResult, FileResult, Partition, ValueRange};
use crate::{Error, Result};

/// As in Iceberg's writer, a file rolls over only at a multiple of this many rows.
const ROLL_ROWS: usize = 1000;
/// The fewest rows that are encoded in parallel. Fewer are done sooner than another thread can
/// wake.
const MIN_PARALLEL_ROWS: usize = 512;
/// Roughly what the footer holds in memory for each column chunk until the file ends.
const CHUNK_METADATA_BYTES: usize = 1024;
/// The size of the buffer that the `parquet` crate puts in front of each file's stream.
const WRITER_BYTES: usize = 9 << 10;

pub struct DataFile {
    layout: Arc<Layout>,
    core: Arc<CoreClaim>,
    writer: SerializedFileWriter<Output>,
    chunks: Vec<ChunkEncoder>,
    /// The memory that describes the finished row groups.
    finished_metadata: usize,
    rows: usize,
    rows_in_group: usize,
    summaries: Vec<Summary>,
}

impl DataFile {
    pub fn new(layout: Arc<Layout>, core: Arc<CoreClaim>, sink: Box<dyn Sink>) -> Result<Self> {
        let (schema, properties) = (
            layout.schema.root_schema_ptr(),
            Arc::clone(&layout.properties),
        );
        let writer = SerializedFileWriter::new(Output::new(sink), schema, properties)?;
        let columns = layout.schema.columns().iter().zip(&layout.options);
        Ok(Self {
            chunks: columns
                .map(|(column, &options)| ChunkEncoder::new(Arc::clone(column), options))
                .collect(),
            summaries: vec![Summary::default(); layout.options.len()],
            layout,
            core,
            writer,
            finished_metadata: 0,
            rows: 0,
            rows_in_group: 0,
        })
    }

    /// The memory that a file uses before its first row is written.
    pub fn empty_memory(layout: &Layout) -> usize {
        WRITER_BYTES + layout.options.len() * CHUNK_METADATA_BYTES
    }

    pub fn memory(&self) -> usize {
        WRITER_BYTES + self.buffered() + self.metadata()
    }

    /// The part of the file's memory that is held for the footer and the page indexes.
    pub fn metadata(&self) -> usize {
        let bounds: usize = self.summaries.iter().map(Summary::memory).sum();
        self.group_metadata() + self.finished_metadata + bounds
    }

    /// The most that a few more rows can add to the file's memory, beyond their own size.
    pub fn growth(&self) -> usize {
        self.total(ChunkEncoder::growth)
    }

    /// The part of the file's memory that buffers the current row group, and so can be released.
    pub fn buffered(&self) -> usize {
        self.total(ChunkEncoder::memory)
    }

    fn group_metadata(&self) -> usize {
        self.total(|chunk| CHUNK_METADATA_BYTES + chunk.metadata())
    }

    fn total(&self, of_chunk: impl Fn(&ChunkEncoder) -> usize) -> usize {
        self.chunks.iter().map(of_chunk).sum()
    }

    /// Appends `rows` of `columns` until the file reaches its target size. Returns the number of
    /// rows written.
    pub fn write(
        &mut self,
        columns: &[&Column],
        rows: &[u32],
        bytes_per_row: usize,
    ) -> Result<usize> {
        let mut written = 0;
        while written < rows.len() {
            let Some(allowed) = self.rows_until_next_check(bytes_per_row) else {
                break;
            };
            let step = &rows[written..rows.len().min(written + allowed)];
            self.write_columns(columns, step)?;
            written += step.len();
            let parquet = &self.layout.spec.parquet;
            if self.rows_in_group >= parquet.min_check_rows
                && self.group_size() >= parquet.row_group_bytes
            {
                self.end_row_group()?;
            }
        }
        Ok(written)
    }

    /// The number of rows to write before checking the sizes of the file and row group again, or
    /// `None` if the file is full.
    fn rows_until_next_check(&self, bytes_per_row: usize) -> Option<usize> {
        let spec = &self.layout.spec;
        let buffered = self.group_size();
        let file_room = spec
            .target_bytes
            .saturating_sub((self.writer.bytes_written() + buffered) as u64);
        let max_rows = spec.spark.and_then(|spark| spark.max_rows);
        let rows_left = max_rows.map_or(usize::MAX, |most| most.get() - self.rows);
        if rows_left == 0 || file_room == 0 && self.rows > 0 && self.rows.is_multiple_of(ROLL_ROWS)
        {
            return None;
        }
        let fitting = usize::try_from(file_room / bytes_per_row as u64)
            .unwrap_or(usize::MAX)
            .min(1 << 30);
        let for_file = (self.rows + fitting + 1).next_multiple_of(ROLL_ROWS) - self.rows;
        let (least, most) = (spec.parquet.min_check_rows, spec.parquet.max_check_rows);
        let for_group =
            (spec.parquet.row_group_bytes.saturating_sub(buffered) / bytes_per_row).min(most);
        let for_group = for_group.max(
            least
                .checked_sub(self.rows_in_group)
                .filter(|&left| left > 0)
                .unwrap_or(least),
        );
        Some(for_file.min(for_group).clamp(1, rows_left))
    }

    fn group_size(&self) -> usize {
        self.total(ChunkEncoder::size)
    }

    fn write_columns(&mut self, columns: &[&Column], rows: &[u32]) -> Result<()> {
        let mut rest = &mut self.chunks[..];
        let mut jobs = Vec::new();
        let stored = &self.layout.spec.fields[..self.layout.stored_fields];
        for (field, &whole) in stored.iter().zip(columns) {
            let leaves;
            (leaves, rest) = rest.split_at_mut(column::leaf_count(field));
            jobs.push((field, whole, leaves));
        }
        // Start the largest columns first, so that no core is still encoding one after the others
        // have finished.
        jobs.sort_by_key(|(_, whole, _)| Reverse(whole.memory()));
        self.core.run(
            jobs,
            rows.len() >= MIN_PARALLEL_ROWS,
            |(field, whole, leaves)| {
                // `rows` is strictly ascending, so if it is as long as the column it selects every
                // row.
                let taken = if rows.len() == whole.len() {
                    Cow::Borrowed(whole)
                } else {
                    Cow::Owned(whole.take(rows))
                };
                column::write(field, &taken, leaves)
            },
        )?;
        self.rows += rows.len();
        self.rows_in_group += rows.len();
        Ok(())
    }

    /// Frees memory in the way that harms the file least. Finished pages are spilled to disk. If
    /// that would free too little, the open pages and the largest dictionaries are ended first. The
    /// row group ends early only if that is still too little, which only bloom filters can cause.
    pub fn release_memory(&mut self, spill: &mut Spill) -> Result<()> {
        let before = self.buffered();
        if self.total(ChunkEncoder::spillable) < before / 8 {
            self.chunks
                .iter_mut()
                .try_for_each(ChunkEncoder::finish_page_early)?;
            self.limit_dictionaries(before / 2)?;
        }
        if self.buffered() - self.total(ChunkEncoder::spillable) > before - before / 8 {
            self.chunks
                .iter_mut()
                .for_each(ChunkEncoder::shrink_bloom_filter);
            return self.end_row_group();
        }
        self.chunks
            .iter_mut()
            .try_for_each(|chunk| chunk.spill(spill))
    }

    fn limit_dictionaries(&mut self, bytes: usize) -> Result<()> {
        let mut held = self.total(ChunkEncoder::dictionary_memory);
        let mut chunks: Vec<_> = self.chunks.iter_mut().collect();
        chunks.sort_by_key(|chunk| chunk.dictionary_memory());
        while let Some(largest) = chunks.pop().filter(|_| held > bytes) {
            held -= largest.dictionary_memory();
            largest.end_dictionary()?;
        }
        Ok(())
    }

    fn end_row_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows_in_group) == 0 {
            return Ok(());
        }
        let metadata = self.group_metadata();
        let closed = self
            .chunks
            .iter_mut()
            .map(ChunkEncoder::close)
            .collect::<Result<Vec<_>>>()?;
        // The chunks' bounds move into the file's summaries, which `metadata` counts separately.
        let bounds: usize = closed.iter().map(|chunk| chunk.summary.memory()).sum();
        self.finished_metadata += metadata.saturating_sub(bounds);
        let appended = self.writer.next_row_group().and_then(|mut group| {
            for (chunk, total) in closed.into_iter().zip(&mut self.summaries) {
                group.append_column(&chunk.bytes, chunk.description)?;
                total.add(chunk.summary);
            }
            group.close()
        });
        appended.map_err(|error| self.original_error(error))?;
        self.writer.inner_mut().drain()
    }

    pub fn finish(mut self, path: String, partition: Partition) -> Result<FileResult> {
        self.end_row_group()?;
        self.writer.inner_mut().defers_writes = true;
        let footer = self
            .writer
            .finish()
            .map_err(|error| self.original_error(error))?;
        let output = self.writer.inner_mut();
        declare_type_defined_order(&mut output.buffer, self.chunks.len())?;
        output.finish()?;

        let groups = footer.row_groups();
        let ids = self
            .layout
            .metrics_ids
            .iter()
            .zip(&self.summaries)
            .enumerate();
        let columns = ids.filter_map(|(index, (id, summary))| Some((index, (*id)?, summary)));
        let columns = columns.map(|(index, id, summary)| ColumnResult {
            id,
            size: groups
                .iter()
                .map(|group| group.column(index).compressed_size() as u64)
                .sum(),
            values: summary.entries,
            nulls: summary.nulls,
            null_lists: summary.null_lists,
            nans: summary.nans,
            bounds: summary
                .manifest_bounds(self.chunks[index].options().stored)
                .map(|[lower, upper]| ValueRange { lower, upper }),
        });
        Ok(FileResult {
            path,
            partition,
            size: self.writer.bytes_written() as u64,
            rows: self.rows,
            split_offsets: groups
                .iter()
                .map(|group| group.column(0).byte_range().0)
                .collect(),
            columns: columns.collect(),
        })
    }

    fn original_error(&mut self, error: ParquetError) -> Error {
        let own = self.writer.inner_mut().failure.take();
        own.unwrap_or_else(|| std::io::Error::other(error).into())
    }
}

/// Patches the footer at the end of `tail` to declare the type-defined sort order for all columns.
///
/// The `parquet` crate declares a newer order for floats, under which parquet-java up to 1.16
/// ignores their statistics. Serac's statistics follow the older rules. The orders are the footer's
/// last field: a list of one-field unions, each encoded as a field header and two stop bytes.
fn declare_type_defined_order(tail: &mut [u8], columns: usize) -> Result<()> {
    const TYPE_DEFINED: u8 = 0x1C;
    const TOTAL_ORDER: u8 = 0x2C;
    const INT96_ORDER: u8 = 0x3C;
    let unexpected = || internal!("the footer does not end with its column orders");
    let end = tail
        .len()
        .checked_sub(FOOTER_SIZE + 1)
        .ok_or_else(unexpected)?;
    let start = end.checked_sub(3 * columns).ok_or_else(unexpected)?;
    for order in tail[start..end].chunks_exact_mut(3) {
        let [field @ (TYPE_DEFINED | TOTAL_ORDER | INT96_ORDER), 0, 0] = order else {
            return Err(unexpected());
        };
        *field = TYPE_DEFINED;
    }
    Ok(())
}
