//! What the data files of one write look like: their Parquet schema, and each column's options.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::schema::types::{SchemaDescriptor, Type as ParquetType, TypePtr};

use super::VERSION;
use crate::Result;
use crate::encode::{ChunkOptions, Stored};
use crate::error::unsupported;
use crate::schema::{Field, FieldId, Primitive, Type};
use crate::spec::{ParquetOptions, WriteSpec};

pub struct Layout {
    pub spec: WriteSpec,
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
        };
        let columns = builder.fields(&spec.fields)?;
        if columns.is_empty() {
            return Err(unsupported!("no column has anything to store"));
        }
        let root = ParquetType::group_type_builder("table").with_fields(columns);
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
            properties: Arc::new(properties.build()),
            spec,
        })
    }
}

struct Builder<'a> {
    parquet: &'a ParquetOptions,
    options: Vec<ChunkOptions>,
    metrics_ids: Vec<Option<FieldId>>,
}

impl Builder<'_> {
    /// Converts `fields` to Parquet types, omitting those of unknown type, which are not stored.
    fn fields(&mut self, fields: &[Field]) -> Result<Vec<TypePtr>> {
        let stored = fields
            .iter()
            .filter(|field| !matches!(field.kind, Type::Unknown));
        stored.map(|field| self.field(field)).collect()
    }

    fn field(&mut self, field: &Field) -> Result<TypePtr> {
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
                return self.leaf(&field.name, Some(field.id), repetition, *kind);
            }
            Type::Struct(fields) => (None, self.fields(fields)?),
            Type::List(element) => (
                Some(LogicalType::List),
                repeated("list", vec![self.field(element)?])?,
            ),
            Type::Map(parts) => (
                Some(LogicalType::Map),
                repeated(
                    "key_value",
                    vec![self.field(&parts[0])?, self.field(&parts[1])?],
                )?,
            ),
            Type::Variant => {
                self.metrics_ids.extend([Some(field.id), None]);
                let mut part =
                    |name| self.leaf(name, None, Repetition::REQUIRED, Primitive::Binary);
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
                .with_id(Some(field.id))
                .with_logical_type(annotation)
                .with_fields(children)
                .build()?,
        ))
    }

    fn leaf(
        &mut self,
        name: &str,
        id: Option<FieldId>,
        repetition: Repetition,
        kind: Primitive,
    ) -> Result<TypePtr> {
        let parquet = self.parquet;
        let column = id
            .and_then(|id| parquet.columns.get(&id))
            .unwrap_or(&parquet.defaults);
        self.metrics_ids.extend(id.map(Some));
        let stored = Stored::new(kind);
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
            statistics: column.statistics,
            bloom_filter_bytes: column
                .bloom_filter_bytes
                .filter(|_| kind != Primitive::Boolean),
        });
        Ok(Arc::new(
            stored
                .parquet_type(name)?
                .with_id(id)
                .with_repetition(repetition)
                .build()?,
        ))
    }
}
