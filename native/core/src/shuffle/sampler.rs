//! Chooses the keys from which the bounds of a distribution by range are computed.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;

use super::keys::Keys;
use crate::Result;
use crate::batch::Batch;
use crate::memory::{Budget, Holder, Reservation};
use crate::spec::{EncodedKey, KeySample, KeyedSpec};

/// Longer keys are cut, since the samples of all tasks go to the driver. A prefix is as good a bound.
const MAX_KEY_BYTES: usize = 1 << 10;

/// A reservoir of one task's keys, in which every row is equally likely to end up.
pub struct Sampler {
    keys: Keys,
    capacity: usize,
    random: Rng,
    sample: KeySample,
    reservation: Reservation,
}

impl Sampler {
    /// Starts a sample of up to `capacity` keys.
    pub fn new(budget: &Arc<Budget>, spec: KeyedSpec, capacity: usize, seed: u64) -> Result<Self> {
        Ok(Self {
            keys: Keys::new(spec)?,
            capacity,
            random: Rng::with_seed(seed),
            sample: KeySample::default(),
            reservation: budget.reservation(Holder::Task),
        })
    }

    /// Offers the rows of `batch`, whose column `picked[i]` is the spec's field `i`.
    pub fn add(&mut self, batch: &Batch, picked: &[usize]) -> Result<()> {
        let columns = self.keys.pick(batch, picked)?;
        let mut row_of_slot = BTreeMap::new();
        for row in 0..batch.rows {
            let seen = self.sample.rows as usize + row;
            let slot = match seen < self.capacity {
                true => seen,
                false => self.random.usize(..=seen),
            };
            if slot < self.capacity {
                row_of_slot.insert(slot, row);
            }
        }
        self.sample.rows += batch.rows as u64;
        if row_of_slot.is_empty() {
            return Ok(());
        }
        let held = self.sample.keys.iter().map(|key| key.0.len());
        let held = held.sum::<usize>() + self.capacity * size_of::<EncodedKey>();
        (self.reservation).resize_or_wait(held + self.keys.memory_for(&columns))?;
        let keys = self.keys.encode(&columns)?;
        for (slot, row) in row_of_slot {
            let key = keys.row(row).data();
            let key = EncodedKey(key[..key.len().min(MAX_KEY_BYTES)].to_vec());
            match self.sample.keys.get_mut(slot) {
                Some(earlier) => *earlier = key,
                None => self.sample.keys.push(key),
            }
        }
        Ok(())
    }

    /// The keys chosen so far.
    pub fn sample(&self) -> &KeySample {
        &self.sample
    }
}
