//! What to read: once for a scan, and then for each of its splits.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Delete, FileRef};
use crate::schema::{FieldId, Literal, Schema};

/// What all splits of a scan have in common.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScanSpec {
    /// Identifies the planned scan. Tasks share decoded deletes only if their ids are equal.
    pub id: String,
    /// The columns of each batch.
    pub fields: Schema,
    /// The most rows in a batch.
    pub batch_rows: usize,
    /// Iceberg's name mapping, for files that were written without field ids.
    pub name_mapping: Option<Vec<MappedField>>,
    /// If set, files are read as Spark's Parquet reader does, and otherwise as Iceberg's does.
    pub spark_rules: Option<SparkRules>,
    /// How variants are read.
    pub variants: VariantRules,
}

/// What to read of a scan's variants.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VariantRules {
    /// Whether a variant that is stored partly as typed columns is read, or refused.
    pub reads_shredded: bool,
    /// The fields that each hold the value at a path of a variant. The struct around them stands
    /// for that variant. Each is a struct of two: the value cast to a primitive type where that
    /// cast is certain, and otherwise the value as a variant.
    pub paths: BTreeMap<FieldId, Vec<PathStep>>,
}

/// A step from a variant to one of its parts.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PathStep {
    /// An object's field.
    Key(String),
    /// An array's element.
    Index(usize),
}

/// A range of one data file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SplitSpec {
    /// The data file.
    pub file: FileRef,
    /// The range's first byte. A split owns the row groups whose midpoint is in its range.
    pub start: u64,
    /// The range's size in bytes.
    pub length: u64,
    /// The fields whose values come from the table's metadata.
    pub generated: BTreeMap<FieldId, Generated>,
    /// Everything that deletes rows of the file.
    pub deletes: Vec<Delete>,
    /// The split's share of the rows that the table's metadata lists for the file, deleted or not.
    /// One split of a file has them all, and the others have none.
    pub listed_rows: Option<u64>,
}

/// How a field gets its values from the table's metadata, in all rows or where the file has nulls.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Generated {
    /// Every row has this value, whatever the file stores.
    Constant(Literal),
    /// The value is the row's position in the file.
    Position,
    /// The value tells whether the row is deleted. A scan with such a field keeps deleted rows.
    Deleted,
    /// A row with no stored id gets this number plus its position.
    RowId(i64),
    /// The sequence number of the commit that last changed the row.
    SequenceNumber {
        /// The value of a row that stores none.
        inherited: i64,
        /// An upper bound on all rows' values, if the table's metadata gives one.
        at_most: Option<i64>,
    },
}

/// An entry of Iceberg's name mapping, which gives an id to a field that a file knows only by name.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MappedField {
    /// The field's id, if the table has the field.
    pub field_id: Option<FieldId>,
    /// The names that files use for the field.
    pub names: Vec<String>,
    /// The entries for the field's children.
    pub fields: Vec<MappedField>,
}

/// The session's settings, and the traits of its Spark release, that decide how a file is read.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SparkRules {
    /// Whether columns are matched by the exact case of their names.
    pub case_sensitive: bool,
    /// Whether a column is read from a narrower stored type, as it is from Spark 4.0 on.
    pub widens_types: bool,
    /// Whether a struct that has none of the wanted fields is read as null, as before Spark 4.1.
    pub null_if_all_fields_missing: bool,
    /// Whether dates and timestamps are taken to be proleptic Gregorian if the file does not say.
    pub trusts_datetimes: bool,
    /// The same as `trusts_datetimes`, for INT96 timestamps.
    pub trusts_int96: bool,
}
