//! Chooses the stored columns of a variant that the wanted paths need.

use parquet::basic::TimeUnit;

use super::binary::compare_names;
use super::stored::{ShreddedField, Shredding};
use super::{Extraction, VariantPlan};
use crate::decode::StoredType;
use crate::error::{internal, unsupported};
use crate::file::plan::{Node, Planner};
use crate::file::stored_schema::{Shape, StoredField};
use crate::schema::{Field, Primitive, Type};
use crate::spec::PathStep;
use crate::{Error, Result};

impl Planner<'_> {
    /// Plans `field`, which is a variant or a struct of the values at some paths of one.
    pub(in crate::file) fn variant(&mut self, field: &Field, stored: &StoredField) -> Result<Node> {
        let extractions = match &field.kind {
            Type::Struct(fields) => Some(self.extractions(fields)?),
            _ => None,
        };
        let mut planner = GroupPlanner {
            planner: self,
            column: &field.name,
            field_count: 0,
        };
        let (leaf, level) = (planner.planner.leaves.len(), stored.level);
        let metadata = planner.binary(part(stored, "metadata"))?;
        if matches!(metadata, Node::Null) {
            return Err(planner.refusal("has no metadata"));
        } else if extractions.is_none()
            && let (Some(value), 2) = (part(stored, "value"), stored.children.len())
        {
            let fields = vec![planner.binary(Some(value))?, metadata];
            self.keep_levels(leaf, stored);
            return Ok(Node::Struct {
                leaf,
                level,
                fields,
            });
        } else if stored.children.len() > 2 || part(stored, "value").is_none() {
            planner.check_allowed()?;
        }
        let paths: Vec<&[PathStep]> = match &extractions {
            Some(wanted) => wanted.iter().map(|one| &one.path[..]).collect(),
            None => vec![&[]],
        };
        let (mut fields, shredding) = planner.parts(stored, &paths, 1)?;
        let field_count = planner.field_count;
        fields.push(metadata);
        self.keep_levels(leaf, stored);
        Ok(Node::Variant {
            stored: Box::new(Node::Struct {
                leaf,
                level,
                fields,
            }),
            plan: VariantPlan {
                shredding,
                field_count,
                host: self.host(),
                extractions,
            },
        })
    }

    fn extractions(&self, fields: &[Field]) -> Result<Vec<Extraction>> {
        let extraction = |field: &Field| match (self.projection.path(field.id), &field.kind) {
            (Some(path), Type::Struct(pair)) if pair.len() == 2 => Ok(Extraction {
                path: path.to_vec(),
                exact_type: match pair[0].kind {
                    Type::Primitive(kind) => Some(kind),
                    _ => None,
                },
            }),
            _ => Err(internal!("field {} is not a variant's path", field.id)),
        };
        fields.iter().map(extraction).collect()
    }
}

fn part<'s>(group: &'s StoredField, name: &str) -> Option<&'s StoredField> {
    group.children.iter().find(|part| part.name == name)
}

/// The rests of the `paths` that go on with a step that `leads_here`. An empty path wants all.
fn within<'p>(
    paths: &[&'p [PathStep]],
    leads_here: impl Fn(&PathStep) -> bool,
) -> Vec<&'p [PathStep]> {
    let rest = |&path: &&'p [PathStep]| match path.split_first() {
        Some((step, rest)) => leads_here(step).then_some(rest),
        None => Some(path),
    };
    paths.iter().filter_map(rest).collect()
}

struct GroupPlanner<'a, 'p> {
    planner: &'a mut Planner<'p>,
    column: &'a str,
    field_count: usize,
}

impl GroupPlanner<'_, '_> {
    /// Plans the value and the typed value of a `group` that has this many `other_parts`.
    fn parts(
        &mut self,
        group: &StoredField,
        paths: &[&[PathStep]],
        other_parts: usize,
    ) -> Result<(Vec<Node>, Shredding)> {
        let (value, typed) = (part(group, "value"), part(group, "typed_value"));
        let known = value.iter().chain(&typed).count();
        if group.shape != Shape::Struct || known == 0 || known + other_parts != group.children.len()
        {
            return Err(self.refusal("has an unknown layout"));
        }
        let (typed, shredding) = match typed {
            Some(typed) => self.typed(typed, paths)?,
            None => (Node::Null, Shredding::None),
        };
        let is_all_typed = |path: &&[PathStep]| match (path.first(), &shredding) {
            (Some(PathStep::Key(key)), Shredding::Object(fields)) => {
                fields.iter().any(|field| field.name == *key)
            }
            (Some(PathStep::Index(_)), Shredding::Array(_)) => true,
            _ => false,
        };
        let value = self.binary(value.filter(|_| !paths.iter().all(is_all_typed)))?;
        Ok((vec![value, typed], shredding))
    }

    fn group(&mut self, group: &StoredField, paths: &[&[PathStep]]) -> Result<(Node, Shredding)> {
        let (leaf, level) = (self.planner.leaves.len(), group.level);
        let (fields, shredding) = self.parts(group, paths, 0)?;
        self.planner.keep_levels(leaf, group);
        let node = Node::Struct {
            leaf,
            level,
            fields,
        };
        Ok((node, shredding))
    }

    fn typed(&mut self, typed: &StoredField, paths: &[&[PathStep]]) -> Result<(Node, Shredding)> {
        const UNUSED: (Node, Shredding) = (Node::Null, Shredding::None);
        let (leaf, level) = (self.planner.leaves.len(), typed.level);
        let planned = match (typed.shape, &typed.children[..]) {
            (Shape::Leaf, _) if paths.iter().any(|path| path.is_empty()) => {
                let kind = self.scalar_type(typed)?;
                let node = self.planner.primitive(kind, typed)?;
                return Ok((node, Shredding::Scalar(kind)));
            }
            (Shape::Leaf, _) => return Ok(UNUSED),
            (Shape::List, [element]) => {
                let paths = within(paths, |step| matches!(step, PathStep::Index(_)));
                if paths.is_empty() {
                    return Ok(UNUSED);
                }
                let (element, shredding) = self.group(element, &paths)?;
                let node = Node::List {
                    leaf,
                    level,
                    element: Box::new(element),
                };
                (node, Shredding::Array(Box::new(shredding)))
            }
            (Shape::Struct, stored) => {
                let (fields, shredded) = self.fields(stored, paths)?;
                if fields.is_empty() {
                    return Ok(UNUSED);
                }
                let node = Node::Struct {
                    leaf,
                    level,
                    fields,
                };
                (node, Shredding::Object(shredded))
            }
            _ => return Err(self.refusal("has an unknown layout")),
        };
        self.planner.keep_levels(leaf, typed);
        Ok(planned)
    }

    fn fields(
        &mut self,
        stored: &[StoredField],
        paths: &[&[PathStep]],
    ) -> Result<(Vec<Node>, Vec<ShreddedField>)> {
        let mut stored = Vec::from_iter(stored);
        stored.sort_by(|left, right| compare_names(left.name.as_bytes(), right.name.as_bytes()));
        if stored.windows(2).any(|pair| pair[0].name == pair[1].name) {
            return Err(self.refusal("has two fields of one name"));
        }
        let (mut nodes, mut fields) = (Vec::new(), Vec::new());
        for field in stored {
            let is_its_key = |step: &_| matches!(step, PathStep::Key(key) if *key == field.name);
            let paths = within(paths, is_its_key);
            if !paths.is_empty() {
                let (node, shredding) = self.group(field, &paths)?;
                nodes.push(node);
                fields.push(ShreddedField {
                    name: field.name.clone(),
                    index: self.field_count,
                    shredding,
                });
                self.field_count += 1;
            }
        }
        Ok((nodes, fields))
    }

    fn binary(&mut self, stored: Option<&StoredField>) -> Result<Node> {
        match stored {
            Some(leaf) if leaf.shape == Shape::Leaf => {
                self.planner.primitive(Primitive::Binary, leaf)
            }
            Some(_) => Err(self.refusal("has an unknown layout")),
            None => Ok(Node::Null),
        }
    }

    fn scalar_type(&self, leaf: &StoredField) -> Result<Primitive> {
        let column = self.planner.schema.column(leaf.first_leaf);
        Ok(match StoredType::of(&column) {
            Some(StoredType::Boolean) => Primitive::Boolean,
            Some(StoredType::Signed(8)) => Primitive::Byte,
            Some(StoredType::Signed(16)) => Primitive::Short,
            Some(StoredType::Signed(32)) => Primitive::Int,
            Some(StoredType::Signed(64)) => Primitive::Long,
            Some(StoredType::Float) => Primitive::Float,
            Some(StoredType::Double) => Primitive::Double,
            Some(StoredType::Date) => Primitive::Date,
            Some(StoredType::Text) => Primitive::String,
            Some(StoredType::Bytes) => Primitive::Binary,
            Some(StoredType::Timestamp {
                unit: TimeUnit::MICROS,
                utc,
            }) => Primitive::Timestamp { utc },
            Some(StoredType::Decimal {
                precision: precision @ 1..=38,
                scale,
                ..
            }) => Primitive::Decimal {
                precision: precision as u8,
                scale,
            },
            _ => return Err(self.refusal(&format!("has an unknown type in {}", column.path()))),
        })
    }

    fn check_allowed(&self) -> Result<()> {
        match self.planner.projection.reads_shredded() {
            true => Ok(()),
            false => Err(self.refusal("a setting leaves to stock")),
        }
    }

    fn refusal(&self, fault: &str) -> Error {
        unsupported!("column {} is a shredded variant that {fault}", self.column)
    }
}
