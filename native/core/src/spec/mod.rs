//! The typed messages that cross JNI: what the engine asks for, and what it gets back.
//!
//! Each type here has a twin among the Java records of `io.serac.spark.internal.spec`. The samples
//! in `tests/specs` hold the two sides together, since the tests of both read them. An unknown field
//! is an error, and so is a missing list, so that a mistake can never pass for "no deletes".
//!
//! The encoding is private to a release, because one jar holds both sides.

mod codec;
mod compute;
mod deletes;
mod expr;
mod results;
mod scan;
mod shuffle;
mod write;

pub use codec::{decode, encode};
pub use compute::{AggregateSpec, Buffer, FilterSpec, ProjectSpec, SortKey, Top};
pub use deletes::{
    Delete, DeleteFile, DeltaVector, DeltaVectorSource, EqualityDeletes, EqualityFile, FileRef,
    VectorRef,
};
pub use expr::{Comparison, EvalMode, Expr, Function, Operator, TimePart, TimeUnit, ZOrder, Zone};
pub use results::{ColumnResult, FileResult, Partition, ValueRange, VectorResult, VectorsResult};
pub use scan::{Generated, MappedField, PathStep, ScanSpec, SparkRules, SplitSpec, VariantRules};
pub use shuffle::{Distribution, EncodedKey, KeySample, KeyedSpec, RowKey, ShuffleSpec};
pub use write::{
    Codec, ColumnOptions, PageVersion, ParquetOptions, PartitionField, SparkFiles, Transform,
    VectorTarget, VectorsSpec, WriteSpec,
};
