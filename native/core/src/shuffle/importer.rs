//! Takes a write's input from another engine.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};

use super::step_bytes;
use crate::Result;
use crate::batch::Batch;
use crate::memory::{Budget, Holder, Reservation};
use crate::schema::Schema;

/// A copy is widened or has its nulls cleared, each time into a new buffer.
const COPIES: usize = 3;

/// Copies Arrow arrays into batches that are small enough for the budget, however large the arrays
/// are. Its reservation covers a batch until the next is asked for.
pub struct Importer {
    schema: Schema,
    /// The rows that are yet to be copied. The other engine's memory is released with the last.
    rest: Vec<ArrayRef>,
    bytes_per_row: usize,
    step: usize,
    reservation: Reservation,
}

impl Importer {
    /// Starts on arrays that hold the columns of `schema`.
    pub fn new(budget: &Arc<Budget>, schema: Schema) -> Self {
        Self {
            schema,
            rest: Vec::new(),
            bytes_per_row: 1,
            step: step_bytes(budget),
            reservation: budget.reservation(Holder::Task),
        }
    }

    /// Takes the next arrays. Returns false, and takes nothing, if one has an unexpected layout.
    pub fn load(&mut self, arrays: Vec<ArrayRef>) -> bool {
        let is_known = !arrays.is_empty() && Batch::can_copy(&self.schema, &arrays);
        if is_known {
            let rows = arrays[0].len();
            let bytes: usize = arrays.iter().map(|array| expanded_size(array)).sum();
            self.bytes_per_row = bytes / rows.max(1) + 1;
            self.rest = arrays;
        }
        is_known
    }

    /// The next rows of the loaded arrays, unless there are none.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        let left = self.rest.first().map_or(0, Array::len);
        if left == 0 {
            self.rest.clear();
            return Ok(None);
        }
        let rows = (self.step / self.bytes_per_row).clamp(1, left);
        (self.reservation).resize_or_wait(COPIES * self.step.max(self.bytes_per_row))?;
        let slices = |start, len| self.rest.iter().map(move |array| array.slice(start, len));
        let batch = Batch::copy_of(&self.schema, &Vec::from_iter(slices(0, rows)))?;
        self.rest = slices(rows, left - rows).collect();
        Ok(Some(batch))
    }
}

/// About what `array` takes once each row holds its own value.
fn expanded_size(array: &dyn Array) -> usize {
    match array.as_any_dictionary_opt().map(|keys| keys.values()) {
        Some(values) => array.len() * values.get_buffer_memory_size() / values.len().max(1),
        None => array.get_buffer_memory_size(),
    }
}
