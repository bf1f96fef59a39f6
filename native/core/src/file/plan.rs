//! Decides, once for each file, where each wanted field comes from.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parquet::schema::types::SchemaDescriptor;

use super::assemble::assemble;
use super::name_matching;
use super::stored_schema::{self, Level, Shape, StoredField};
use super::variant::VariantPlan;
use crate::Result;
use crate::column::{Column, Flat, Values};
use crate::decode::Conversion;
use crate::error::{corrupt, internal, unsupported};
use crate::schema::{Field, FieldId, Host, Literal, Primitive, Type};
use crate::spec::{Generated, MappedField, PathStep, SparkRules, VariantRules};

/// The columns to read.
#[derive(Clone, Copy)]
pub struct Projection<'a> {
    pub fields: &'a [Field],
    pub generated: &'a BTreeMap<FieldId, Generated>,
    pub name_mapping: Option<&'a [MappedField]>,
    /// The rules of Spark's Parquet reader, or `None` to read as Iceberg does.
    pub spark_rules: Option<SparkRules>,
    pub variants: Option<&'a VariantRules>,
}

impl<'a> Projection<'a> {
    /// Creates a projection that reads `fields` from the file, with no generated values.
    pub fn of(fields: &'a [Field]) -> Self {
        static NONE: BTreeMap<FieldId, Generated> = BTreeMap::new();
        Self {
            fields,
            generated: &NONE,
            name_mapping: None,
            spark_rules: None,
            variants: None,
        }
    }

    pub fn generated(&self, id: FieldId) -> Option<&'a Generated> {
        self.generated.get(&id)
    }

    /// The path of the variant's value that the field with this id holds, if it holds one.
    pub(super) fn path(&self, id: FieldId) -> Option<&'a [PathStep]> {
        self.variants?.paths.get(&id).map(Vec::as_slice)
    }

    pub(super) fn reads_shredded(&self) -> bool {
        self.variants.is_some_and(|rules| rules.reads_shredded)
    }

    pub(super) fn plan(&self, schema: &SchemaDescriptor) -> Result<Vec<ColumnPlan>> {
        let mut stored = stored_schema::fields(schema.root_schema())?;
        match self.spark_rules {
            Some(rules) => {
                let is_from_file = |field: &&Field| self.generated(field.id).is_none();
                let wanted: Vec<_> = self.fields.iter().filter(is_from_file).collect();
                name_matching::assign_ids(rules, &mut stored, &wanted)?;
            }
            None => stored_schema::fill_ids(&mut stored, self.name_mapping),
        }
        let by_id = index_by_id(&stored);
        let plan_column = |field: &Field| {
            let mut planner = Planner {
                projection: self,
                schema,
                leaves: Vec::new(),
            };
            let node = planner.struct_field(field, by_id.get(&field.id).copied())?;
            let fill = match self.generated(field.id) {
                Some(Generated::Position) => Fill::PositionPlus(0),
                Some(Generated::RowId(first)) => Fill::PositionPlus(*first),
                Some(Generated::SequenceNumber { inherited, .. }) => Fill::Value(*inherited),
                Some(Generated::Deleted) => Fill::Deleted,
                Some(Generated::Constant(_)) | None => Fill::Nothing,
            };
            Ok(ColumnPlan {
                node,
                leaves: planner.leaves,
                fill,
            })
        };
        self.fields.iter().map(plan_column).collect()
    }
}

/// How to make one top-level column.
pub struct ColumnPlan {
    pub node: Node,
    pub leaves: Vec<LeafPlan>,
    pub fill: Fill,
}

/// The generated values that replace a column's nulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Nothing,
    /// The row's position in the file, plus this number.
    PositionPlus(i64),
    Value(i64),
    /// Whether the row is deleted.
    Deleted,
}

/// One Parquet column to decode.
pub struct LeafPlan {
    pub column: usize,
    pub conversion: Conversion,
    /// The type to read the values as, or `None` if only the column's levels are wanted.
    pub kind: Option<Primitive>,
    pub keeps_levels: bool,
}

/// How to make one field. `leaf` indexes [`ColumnPlan::leaves`]; a struct or list takes its nulls
/// and lengths from that leaf's levels.
pub enum Node {
    Null,
    Constant(Arc<Column>),
    Primitive {
        leaf: usize,
        level: Level,
    },
    Struct {
        leaf: usize,
        level: Level,
        fields: Vec<Node>,
    },
    List {
        leaf: usize,
        level: Level,
        element: Box<Node>,
    },
    Variant {
        stored: Box<Node>,
        plan: VariantPlan,
    },
}

impl ColumnPlan {
    /// Returns the node at `path`, a list of field indexes through nested structs. If a struct on
    /// the way is a null or a constant, returns that struct's node.
    pub fn node_at(&self, path: &[usize]) -> &Node {
        path.iter().fold(&self.node, |node, &index| match node {
            Node::Struct { fields, .. } => &fields[index],
            other => other,
        })
    }
}

pub(super) struct Planner<'a> {
    pub projection: &'a Projection<'a>,
    pub schema: &'a SchemaDescriptor,
    pub leaves: Vec<LeafPlan>,
}

impl Planner<'_> {
    fn struct_field(&mut self, field: &Field, stored: Option<&StoredField>) -> Result<Node> {
        match (
            self.projection.generated(field.id),
            stored,
            &field.initial_default,
        ) {
            (Some(Generated::Constant(literal)), ..) => constant(literal, &field.kind),
            (Some(Generated::Position | Generated::Deleted), ..) | (Some(_), None, _) => {
                Ok(Node::Null)
            }
            (_, Some(stored), _) => self.stored(field, stored),
            (None, None, Some(default)) => constant(default, &field.kind),
            (None, None, None) if field.required => {
                Err(corrupt!("Missing required field: {}", field.name))
            }
            (None, None, None) => Ok(Node::Null),
        }
    }

    fn stored(&mut self, field: &Field, stored: &StoredField) -> Result<Node> {
        let (leaf, level) = (self.leaves.len(), stored.level);
        let node = match (&field.kind, stored.shape, &stored.children[..]) {
            (Type::Unknown, ..) => return Ok(Node::Null),
            (Type::Primitive(kind), Shape::Leaf, _) => return self.primitive(*kind, stored),
            (Type::Variant, Shape::Struct, _) => return self.variant(field, stored),
            (Type::Struct(fields), Shape::Struct, _)
                if fields.iter().any(|f| self.projection.path(f.id).is_some()) =>
            {
                return self.variant(field, stored);
            }
            (Type::Struct(fields), Shape::Struct, children) => {
                let by_id = index_by_id(children);
                let fields = fields
                    .iter()
                    .map(|f| self.struct_field(f, by_id.get(&f.id).copied()));
                Node::Struct {
                    leaf,
                    level,
                    fields: fields.collect::<Result<_>>()?,
                }
            }
            (Type::List(element), Shape::List, [stored]) => Node::List {
                leaf,
                level,
                element: Box::new(self.stored(element, stored)?),
            },
            (Type::Map(parts), Shape::Map, [key, value]) => {
                let fields = vec![self.stored(&parts[0], key)?, self.stored(&parts[1], value)?];
                let entries = Node::Struct {
                    leaf,
                    level: level.of_elements(),
                    fields,
                };
                Node::List {
                    leaf,
                    level,
                    element: Box::new(entries),
                }
            }
            (_, shape, _) => {
                return Err(unsupported!(
                    "column {} is stored as a {shape:?}",
                    field.name
                ));
            }
        };
        self.keep_levels(leaf, stored);
        Ok(node)
    }

    /// Has `leaf`, the first one planned for `stored`, keep the levels that locate that field.
    pub(super) fn keep_levels(&mut self, leaf: usize, stored: &StoredField) {
        if self.leaves.len() == leaf {
            // The file has none of the wanted children. The levels of any stored leaf still tell
            // where this field is null, so the first leaf is read for its levels alone.
            let column = stored.first_leaf;
            let conversion = Conversion::none(&self.schema.column(column));
            self.leaves.push(LeafPlan {
                column,
                conversion,
                kind: None,
                keeps_levels: true,
            });
        }
        self.leaves[leaf].keeps_levels = true;
    }

    pub(super) fn host(&self) -> Host {
        match self.projection.spark_rules {
            None => Host::Iceberg,
            Some(rules) if rules.widens_types => Host::Spark4,
            Some(_) => Host::Spark3,
        }
    }

    pub(super) fn primitive(&mut self, kind: Primitive, stored: &StoredField) -> Result<Node> {
        let (column, level) = (stored.first_leaf, stored.level);
        let conversion = Conversion::new(&self.schema.column(column), kind, self.host())?;
        let keeps_levels = level.repetition > 0;
        self.leaves.push(LeafPlan {
            column,
            conversion,
            kind: Some(kind),
            keeps_levels,
        });
        Ok(Node::Primitive {
            leaf: self.leaves.len() - 1,
            level,
        })
    }
}

fn index_by_id(fields: &[StoredField]) -> HashMap<FieldId, &StoredField> {
    fields
        .iter()
        .filter_map(|field| Some((field.id?, field)))
        .collect()
}

fn constant(literal: &Literal, kind: &Type) -> Result<Node> {
    Ok(match literal {
        Literal::Null => Node::Null,
        _ => Node::Constant(Arc::new(single_row(literal, kind)?)),
    })
}

/// A column of one row, which stays a constant when it is repeated.
pub fn constant_column(literal: &Literal, kind: &Type) -> Result<Column> {
    assemble(&constant(literal, kind)?, 1, &mut [])
}

fn single_row(literal: &Literal, kind: &Type) -> Result<Column> {
    match (literal, kind) {
        (Literal::Null, _) => Ok(Values::Null(1).into()),
        (Literal::Value(bytes), Type::Primitive(kind)) => Conversion::of_literal(*kind)
            .apply_to_single(bytes)
            .map(Flat::into),
        (Literal::Struct(values), Type::Struct(fields)) if values.len() == fields.len() => {
            let fields = values
                .iter()
                .zip(fields)
                .map(|(value, field)| single_row(value, &field.kind));
            Ok(Values::Struct {
                len: 1,
                fields: fields.collect::<Result<_>>()?,
            }
            .into())
        }
        _ => Err(internal!("the constant {literal:?} is not a {kind:?}")),
    }
}
