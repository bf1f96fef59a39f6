//! What the data files of one write look like: their Parquet schema, and each column's options.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::schema::types::{SchemaDescriptor, Type as ParquetType, TypePtr};

use super::VERSION;
use crate::Result;
use crate::encode::{ChunkOptions, Stored};
use crate::error::unsupported;
use crate::schema::{Field, FieldId, Primitive, Type};
use crate::spec::{ParquetOptions, SparkFiles, WriteSpec};

pub struct Layout {
    pub spec: WriteSpec,
    /// How many of the leading fields of the spec are in a file.
    pub stored_fields: usize,
    pub schema: SchemaDescriptor,
    /// The encoding options of each Parquet column.
    pub options: Vec<ChunkOptions>,
    /// For each Parquet column, the field that its metrics are listed under.
    pub metrics_ids: Vec<Option<FieldId>>,
    pub properties: Arc<WriterProperties>,
}

impl Layout {
    pub fn new(spec: WriteSpec) -> Result<Self> {
        let mut builder = Builder {
            parquet: &spec.parquet,
            options: Vec::new(),
            metrics_ids: Vec::new(),
            spark: spec.spark,
        };
        let stored = spec.spark.map_or(usize::MAX, |spark| spark.stored_fields);
        let stored = spec.fields.len().min(stored);
        let columns = builder.fields(&spec.fields[..stored], Levels::default())?;
        if columns.is_empty() {
            return Err(unsupported!("no column has anything to store"));
        }
        let root = ParquetType::group_type_builder(spec.spark.map_or("table", |_| "spark_schema"))
            .with_fields(columns);
        let footer = spec
            .parquet
            .footer
            .iter()
            .map(|(key, value)| KeyValue::new(key.clone(), value.clone()));
        let properties = WriterProperties::builder()
            // parquet-java distrusts the statistics of a writer whose name is not in this form.
            .set_created_by(format!("Serac version {VERSION}"))
            .set_key_value_metadata(Some(footer.collect()));
        Ok(Self {
            schema: SchemaDescriptor::new(Arc::new(root.build()?)),
            options: builder.options,
            metrics_ids: builder.metrics_ids,
            stored_fields: stored,
            properties: Arc::new(properties.build()),
            spec,
        })
    }
}

struct Builder<'a> {
    parquet: &'a ParquetOptions,
    options: Vec<ChunkOptions>,
    metrics_ids: Vec<Option<FieldId>>,
    spark: Option<SparkFiles>,
}

/// The definition levels on the way down to a field.
#[derive(Clone, Copy, Default)]
struct Levels {
    /// The level of a value that is present. It is not kept up within a list or a map.
    present: u8,
    /// The level at which the outermost list or map is present.
    list: Option<u8>,
}

impl Builder<'_> {
    /// Converts `fields` to Parquet types, omitting those of unknown type, which are not stored.
    fn fields(&mut self, fields: &[Field], levels: Levels) -> Result<Vec<TypePtr>> {
        let stored = fields
            .iter()
            .filter(|field| !matches!(field.kind, Type::Unknown));
        stored.map(|field| self.field(field, levels)).collect()
    }

    fn field(&mut self, field: &Field, mut levels: Levels) -> Result<TypePtr> {
        levels.present += u8::from(!field.required);
        if matches!(field.kind, Type::List(_) | Type::Map(_)) {
            levels.list.get_or_insert(levels.present);
        }
        let repetition = if field.required {
            Repetition::REQUIRED
        } else {
            Repetition::OPTIONAL
        };
        let repeated = |name, fields| -> Result<_> {
            let group = ParquetType::group_type_builder(name).with_repetition(Repetition::REPEATED);
            Ok(vec![Arc::new(group.with_fields(fields).build()?)])
        };
        let (annotation, children) = match &field.kind {
            Type::Primitive(kind) => {
                return self.leaf(&field.name, Some(field), repetition, *kind, levels);
            }
            Type::Struct(fields) => (None, self.fields(fields, levels)?),
            Type::List(element) => (
                Some(LogicalType::List),
                repeated("list", vec![self.field(element, levels)?])?,
            ),
            Type::Map(parts) => (
                Some(LogicalType::Map),
                repeated(
                    "key_value",
                    vec![
                        self.field(&parts[0], levels)?,
                        self.field(&parts[1], levels)?,
                    ],
                )?,
            ),
            Type::Variant => {
                self.metrics_ids.extend([Some(field.id), None]);
                let mut part =
                    |name| self.leaf(name, None, Repetition::REQUIRED, Primitive::Binary, levels);
                (
                    Some(LogicalType::variant(Some(1))),
                    vec![part("metadata")?, part("value")?],
                )
            }
            Type::Unknown => (None, Vec::new()),
        };
        if children.is_empty() {
            return Err(unsupported!("column {} has nothing to store", field.name));
        }
        let group = ParquetType::group_type_builder(&field.name).with_repetition(repetition);
        Ok(Arc::new(
            group
                .with_id(self.stored_id(field))
                .with_logical_type(annotation)
                .with_fields(children)
                .build()?,
        ))
    }

    fn stored_id(&self, field: &Field) -> Option<FieldId> {
        self.spark.map_or(Some(field.id), |_| field.stored_id)
    }

    /// The parts of a variant have no `field` of their own.
    fn leaf(
        &mut self,
        name: &str,
        field: Option<&Field>,
        repetition: Repetition,
        kind: Primitive,
        levels: Levels,
    ) -> Result<TypePtr> {
        let (parquet, id) = (self.parquet, field.map(|field| field.id));
        let column = id
            .and_then(|id| parquet.columns.get(&id))
            .unwrap_or(&parquet.defaults);
        self.metrics_ids.extend(id.map(Some));
        let stored = match (kind, self.spark) {
            (Primitive::Timestamp { utc: true }, Some(spark)) if spark.int96 => Stored::INT96,
            _ => Stored::new(kind),
        };
        self.options.push(ChunkOptions {
            stored,
            codec: parquet.codec,
            page_version: parquet.page_version,
            page_bytes: parquet.page_bytes.max(1),
            page_rows: parquet.page_rows.max(1),
            dictionary_bytes: if column.dictionary {
                parquet.dictionary_bytes
            } else {
                0
            },
            list_level: levels.list.unwrap_or(0),
            // INT96 has no order that all readers know.
            statistics: column.statistics && stored.physical != Physical::INT96,
            bloom_filter_bytes: column
                .bloom_filter_bytes
                .filter(|_| kind != Primitive::Boolean),
        });
        Ok(Arc::new(
            stored
                .parquet_type(name)?
                .with_id(field.and_then(|field| self.stored_id(field)))
                .with_repetition(repetition)
                .build()?,
        ))
    }
}
