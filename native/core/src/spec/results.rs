//! What a write reports. No table format is assumed: each turns these into its own metadata.

use serde::Serialize;

use crate::schema::{FieldId, Literal};

/// The values that all rows of a data file have in common.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Partition {
    /// One value for each of the write's partition fields.
    pub values: Vec<Literal>,
}

/// A finished data file.
#[derive(Debug, Serialize)]
pub struct FileResult {
    /// The location that the engine gave the file.
    pub path: String,
    /// The partition of the file's rows.
    pub partition: Partition,
    /// The file's size in bytes.
    pub size: u64,
    /// The number of rows.
    pub rows: usize,
    /// The position of each row group's first byte.
    pub split_offsets: Vec<u64>,
    /// The counts and bounds of each primitive or variant field.
    pub columns: Vec<ColumnResult>,
}

/// The counts and bounds of one field in a data file.
#[derive(Debug, Serialize)]
pub struct ColumnResult {
    /// The field's id.
    pub id: FieldId,
    /// The compressed size in bytes.
    pub size: u64,
    /// The number of values, with nulls and NaNs.
    pub values: u64,
    /// The number of nulls.
    pub nulls: u64,
    /// The number of rows in which the outermost list or map around the field is null.
    pub null_lists: u64,
    /// The number of NaNs.
    pub nans: u64,
    /// The least and the greatest value, unless all are null or NaN.
    pub bounds: Option<ValueRange>,
}

/// Two whole values in Iceberg's single-value serialization. The engine truncates them.
#[derive(Debug, Serialize)]
pub struct ValueRange {
    /// The least value.
    #[serde(with = "hex")]
    pub lower: Vec<u8>,
    /// The greatest value.
    #[serde(with = "hex")]
    pub upper: Vec<u8>,
}

/// A Puffin file of deletion vectors.
#[derive(Debug, Default, Serialize)]
pub struct VectorsResult {
    /// The file's size in bytes. It is zero if there was no vector, and so no file.
    pub size: u64,
    /// The vector of each data file of the spec, or `None` for one that was skipped as unchanged.
    pub vectors: Vec<Option<VectorResult>>,
}

/// One deletion vector in a Puffin file.
#[derive(Debug, Serialize)]
pub struct VectorResult {
    /// The position of the vector's first byte.
    pub offset: u64,
    /// The vector's size in bytes.
    pub length: usize,
    /// The number of positions in the vector.
    pub cardinality: u64,
    /// The number of those positions that no earlier delete had.
    pub new_positions: u64,
}
