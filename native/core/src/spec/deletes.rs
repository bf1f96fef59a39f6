//! The deletes that a table lists for one data file.

use serde::Deserialize;

use crate::schema::Field;

/// A file as the table's metadata lists it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileRef {
    /// The file's location, exactly as listed.
    pub path: String,
    /// The listed size in bytes.
    pub size: u64,
}

/// One source of deleted rows.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delete {
    /// An Iceberg deletion vector, in a Puffin file.
    Vector(VectorRef),
    /// An Iceberg position delete file, which may name other data files too.
    PositionFile(DeleteFile),
    /// Iceberg equality delete files.
    Equality(EqualityDeletes),
    /// A Delta deletion vector.
    DeltaVector(DeltaVector),
    /// Every row except those that these Iceberg deletes name. A change feed reads a commit's
    /// deleted rows this way.
    AllBut(Vec<Delete>),
}

/// Where a deletion vector lies in its file. The Puffin footer is never consulted, since some
/// writers omit it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorRef {
    /// The file that holds the vector.
    pub file: FileRef,
    /// The position of the vector's first byte.
    pub offset: u64,
    /// The vector's size in bytes, with its length prefix and checksum.
    pub length: u32,
    /// The number of positions that the vector must hold.
    pub cardinality: u64,
}

/// A Parquet file of deleted positions or keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteFile {
    /// The file itself.
    pub file: FileRef,
    /// The listed number of rows, from which memory is reserved.
    pub rows: usize,
}

/// The equality delete files of one data file that have the same key columns and partition.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EqualityDeletes {
    /// Splits of one scan share a hash table of deleted keys if their scopes are equal.
    pub scope: Vec<String>,
    /// The key columns. Each is a primitive, or a chain of structs that leads to one.
    pub key: Vec<Field>,
    /// The data file's sequence number. Only a delete with a higher number applies to it.
    pub data_sequence: i64,
    /// The delete files.
    pub files: Vec<EqualityFile>,
}

/// One equality delete file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EqualityFile {
    /// The file of deleted keys.
    pub delete: DeleteFile,
    /// The sequence number of the commit that added the file.
    pub sequence: i64,
}

/// A Delta deletion vector, and how it applies.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeltaVector {
    /// Where the vector's bytes are.
    pub source: DeltaVectorSource,
    /// Whether the vector lists the only rows to keep, as for the deletes of a change data feed.
    pub keeps_its_rows: bool,
}

/// Where a Delta deletion vector is stored.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum DeltaVectorSource {
    /// The vector has no positions, so its file is not read.
    Empty,
    /// The vector is in a `.bin` file.
    Stored(VectorRef),
    /// The vector is in the log.
    Inline {
        /// The magic number and the bitmap, with no length or checksum around them.
        #[serde(with = "hex")]
        body: Vec<u8>,
        /// The number of positions that the vector must hold.
        cardinality: u64,
    },
}
