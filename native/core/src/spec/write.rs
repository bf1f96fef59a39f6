//! What to write: data files, or deletion vectors.

use std::collections::{BTreeMap, HashMap};
use std::num::{NonZeroU32, NonZeroUsize};

use serde::Deserialize;

use super::Delete;
use crate::schema::{FieldId, Schema};

/// How one task's rows become data files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WriteSpec {
    /// The columns of each file, under the names that the file gives them.
    pub fields: Schema,
    /// The values that decide a row's partition. An unpartitioned table has none.
    pub partitioning: Vec<PartitionField>,
    /// Whether every partition keeps a file open. If not, rows must come clustered by partition.
    pub fanout: bool,
    /// The size in bytes at which a file ends, and the partition's next file begins.
    pub target_bytes: u64,
    /// How the files are encoded.
    pub parquet: ParquetOptions,
    /// Set if the files are to be like those of Spark's own writer, and not like Iceberg's.
    pub spark: Option<SparkFiles>,
}

/// What is particular to Spark's own Parquet files. A field's `stored_id` is its id in such a file.
/// A clustered write that returns to a partition begins another file.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SparkFiles {
    /// How many of the leading fields are stored. The others only decide a row's partition.
    pub stored_fields: usize,
    /// The number of rows at which a file ends.
    pub max_rows: Option<NonZeroUsize>,
    /// Whether instants are stored as INT96.
    pub int96: bool,
}

/// One value of a partition.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartitionField {
    /// The column, or the field within structs, that the value is computed from.
    pub source_id: FieldId,
    /// How the value is computed.
    pub transform: Transform,
}

/// A partition transform, as Iceberg's specification defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transform {
    /// The source value itself.
    Identity,
    /// A hash of the value, modulo this number of buckets.
    Bucket(NonZeroU32),
    /// A number rounded down to a multiple of this width, or a string cut to this length.
    Truncate(NonZeroU32),
    /// Years since 1970.
    Year,
    /// Months since January 1970.
    Month,
    /// Days since 1970-01-01.
    Day,
    /// Hours since 1970-01-01 00:00.
    Hour,
    /// Always null.
    Void,
}

/// A table's Parquet write properties.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ParquetOptions {
    /// How pages are compressed.
    pub codec: Codec,
    /// The layout of data pages.
    pub page_version: PageVersion,
    /// The size in bytes at which a row group ends.
    pub row_group_bytes: usize,
    /// The fewest rows between two checks of a row group's size.
    pub min_check_rows: usize,
    /// The most rows between two checks of a row group's size.
    pub max_check_rows: usize,
    /// The size in bytes at which a page ends.
    pub page_bytes: usize,
    /// The number of rows at which a page ends.
    pub page_rows: usize,
    /// The size in bytes at which a chunk gives up its dictionary.
    pub dictionary_bytes: usize,
    /// The options of single columns.
    pub columns: HashMap<FieldId, ColumnOptions>,
    /// The options of the columns that `columns` does not list.
    pub defaults: ColumnOptions,
    /// The key-value metadata of each file's footer.
    pub footer: BTreeMap<String, String>,
}

/// The Parquet write properties that may differ between columns.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnOptions {
    /// Whether values may be dictionary encoded.
    pub dictionary: bool,
    /// Whether the footer and the page index get statistics.
    pub statistics: bool,
    /// The size of each chunk's bloom filter, if the column has one.
    pub bloom_filter_bytes: Option<usize>,
}

/// The two layouts of Parquet's data pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PageVersion {
    /// Levels are compressed with the values, which are plain unless they have a dictionary.
    V1,
    /// Levels are not compressed, and integers and strings with no dictionary are delta encoded.
    V2,
}

/// A compression codec for pages.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Codec {
    /// No compression.
    Uncompressed,
    /// Snappy.
    Snappy,
    /// LZ4 blocks in Hadoop's framing.
    Lz4,
    /// LZ4 blocks without Hadoop's framing.
    Lz4Raw,
    /// gzip at this level.
    Gzip(u32),
    /// zstd at this level.
    Zstd(i32),
}

/// How one task's deleted positions become a Puffin file of deletion vectors.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorsSpec {
    /// Identifies the write. Tasks share decoded delete files only if their ids are equal.
    pub id: String,
    /// The data files, in the order of the numbers under which their positions were added.
    pub files: Vec<VectorTarget>,
    /// Whether a data file that has no newly deleted position is left without a new vector.
    pub skips_unchanged: bool,
}

/// A data file that gets a deletion vector.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorTarget {
    /// The data file's location.
    pub path: String,
    /// The file's earlier position deletes, which the new vector must hold too.
    pub earlier: Vec<Delete>,
}
