//! Columns in Arrow's layouts.
//!
//! Arrow's own arrays are typed and validate on construction. A scan needs neither: its kernels
//! depend only on the width of a value, and its strings need not be UTF-8.

mod flat;
mod leaf;

use std::sync::Arc;

pub use flat::Flat;
pub(crate) use flat::compressed;
pub(crate) use leaf::{Leaf, LeafValues};
use serac_kernels::{Mask, gather};

/// Columns of equal length whose types are known elsewhere. A `Batch` adds the types.
#[derive(Debug)]
pub struct ColumnSet {
    /// The number of rows. It is stored separately because there may be no columns.
    pub rows: usize,
    /// The columns, each `rows` long.
    pub columns: Vec<Column>,
}

/// The values of one field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    /// A value for each row, whether the row is null or not.
    pub values: Values,
    /// The rows that are not null, or `None` for all.
    pub validity: Option<Mask>,
}

/// How a column holds its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Values {
    /// This many nulls.
    Null(usize),
    /// Primitives, one after another.
    Flat(Flat),
    /// Dictionary-encoded primitives.
    Dictionary {
        /// An index into `entries` for each row.
        keys: Vec<u32>,
        /// The distinct values, shared by the batches of a column chunk.
        entries: Arc<Flat>,
    },
    /// The same value in each row that is not null.
    Constant {
        /// The number of rows.
        len: usize,
        /// A column of one row, which is not null.
        value: Arc<Column>,
    },
    /// Structs.
    Struct {
        /// The number of rows.
        len: usize,
        /// The fields, each `len` long.
        fields: Vec<Column>,
    },
    /// Lists; or maps, as lists of structs of a key and a value.
    List {
        /// Where each row's elements start, and where the last row's end.
        offsets: Vec<i64>,
        /// The elements of all rows.
        elements: Box<Column>,
    },
}

impl From<Values> for Column {
    fn from(values: Values) -> Self {
        Self {
            values,
            validity: None,
        }
    }
}

impl From<Flat> for Column {
    fn from(flat: Flat) -> Self {
        Values::Flat(flat).into()
    }
}

impl Column {
    /// The number of rows.
    pub fn len(&self) -> usize {
        match &self.values {
            Values::Null(len) | Values::Constant { len, .. } | Values::Struct { len, .. } => *len,
            Values::Flat(flat) => flat.len(),
            Values::Dictionary { keys, .. } => keys.len(),
            Values::List { offsets, .. } => offsets.len() - 1,
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that this column has allocated, leaving out the dictionaries that it shares.
    pub fn memory(&self) -> usize {
        let validity = self.validity.as_ref().map_or(0, |v| size_of_val(v.words()));
        validity
            + match &self.values {
                Values::Null(_) | Values::Constant { .. } => 0,
                Values::Flat(flat) => flat.memory(),
                Values::Dictionary { keys, .. } => keys.capacity() * size_of::<u32>(),
                Values::Struct { fields, .. } => fields.iter().map(Self::memory).sum(),
                Values::List { offsets, elements } => size_of_val(&offsets[..]) + elements.memory(),
            }
    }

    /// The bytes of the dictionaries that this column shares with other batches.
    pub fn dictionary_memory(&self) -> usize {
        match &self.values {
            Values::Null(_) | Values::Flat(_) | Values::Constant { .. } => 0,
            Values::Dictionary { entries, .. } => entries.memory(),
            Values::Struct { fields, .. } => fields.iter().map(Self::dictionary_memory).sum(),
            Values::List { elements, .. } => elements.dictionary_memory(),
        }
    }

    /// Estimates the column's size in bytes with dictionaries and constants expanded to one value
    /// per row.
    pub fn expanded_size(&self) -> usize {
        match &self.values {
            Values::Null(_) => 0,
            Values::Flat(flat) => flat.size(),
            Values::Constant { len, value } => len * value.expanded_size(),
            Values::Dictionary { keys, entries } => match &self.validity {
                // Null rows have key 0. Skip them, so that a long first entry is not counted once
                // for each null.
                Some(validity) => entries.gathered_size(&compressed(keys, validity)),
                None => entries.gathered_size(keys),
            },
            Values::Struct { fields, .. } => fields.iter().map(Self::expanded_size).sum(),
            Values::List { offsets, elements } => {
                size_of_val(&offsets[..]) + elements.expanded_size()
            }
        }
    }

    /// A copy in which each row holds its own value, if the rows share theirs as a constant or
    /// through a dictionary.
    pub fn expanded(&self) -> Option<Self> {
        let values = match &self.values {
            Values::Constant { len, value } => value.values.take(&vec![0; *len]),
            Values::Dictionary { keys, entries } => {
                Values::Flat(entries.gather_valid(keys, self.validity.as_ref()))
            }
            _ => return None,
        };
        let validity = self.validity.clone();
        let expanded = Self { values, validity };
        Some(expanded.expanded().unwrap_or(expanded))
    }

    /// The rows whose bit is set in `keep`.
    pub fn compress(&self, keep: &Mask) -> Self {
        let values = match &self.values {
            Values::Null(_) => Values::Null(keep.count()),
            Values::Flat(flat) => Values::Flat(flat.compress(keep)),
            Values::Dictionary { keys, entries } => Values::Dictionary {
                keys: compressed(keys, keep),
                entries: Arc::clone(entries),
            },
            Values::Constant { value, .. } => Values::Constant {
                len: keep.count(),
                value: Arc::clone(value),
            },
            Values::Struct { fields, .. } => Values::Struct {
                len: keep.count(),
                fields: fields.iter().map(|field| field.compress(keep)).collect(),
            },
            Values::List { offsets, elements } => {
                let mut kept_elements = Mask::filled(elements.len(), false);
                let mut kept_offsets = vec![0];
                let mut end = 0;
                for row in keep.ones() {
                    kept_elements.fill(offsets[row] as usize..offsets[row + 1] as usize, true);
                    end += offsets[row + 1] - offsets[row];
                    kept_offsets.push(end);
                }
                let elements = Box::new(elements.compress(&kept_elements));
                Values::List {
                    offsets: kept_offsets,
                    elements,
                }
            }
        };
        Self {
            values,
            validity: self.validity.as_ref().map(|v| v.compress(keep)),
        }
    }

    /// The rows at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        let validity = self.validity.as_ref();
        Self {
            values: self.values.take(rows),
            validity: validity.map(|v| Mask::from_values(rows, |row| v.get(row as usize))),
        }
    }
}

impl Values {
    /// The values at `rows`, in that order.
    pub fn take(&self, rows: &[u32]) -> Self {
        let len = rows.len();
        match self {
            Values::Null(_) => Values::Null(len),
            Values::Flat(flat) => Values::Flat(flat.gather(rows)),
            Values::Dictionary { keys, entries } => Values::Dictionary {
                keys: gather(keys, rows),
                entries: Arc::clone(entries),
            },
            Values::Constant { value, .. } => Values::Constant {
                len,
                value: Arc::clone(value),
            },
            Values::Struct { fields, .. } => Values::Struct {
                len,
                fields: fields.iter().map(|field| field.take(rows)).collect(),
            },
            Values::List { offsets, elements } => {
                let mut taken_elements = Vec::new();
                let mut taken_offsets = vec![0];
                for &row in rows {
                    taken_elements
                        .extend(offsets[row as usize] as u32..offsets[row as usize + 1] as u32);
                    taken_offsets.push(taken_elements.len() as i64);
                }
                Values::List {
                    offsets: taken_offsets,
                    elements: Box::new(elements.take(&taken_elements)),
                }
            }
        }
    }
}
