//! The parsed spec and bound filter that all splits of a scan share. An executor parses a large
//! spec only once.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use foldhash::fast::FixedState;

use super::top::TopRows;
use crate::file::RowFilter;
use crate::memory::{Budget, Holder, Reservation};
use crate::spec::{self, FilterSpec, ScanSpec};
use crate::{Result, ScanCache};

/// Smaller specs are not cached, since parsing them again is quicker than sharing the result.
const MIN_SHARED_BYTES: usize = 16 << 10;
/// The approximate peak memory of a spec as a multiple of its encoded size: first while it is
/// being parsed, and then once it is parsed.
const PARSING_EXPANSION: usize = 12;
const PARSED_EXPANSION: usize = 8;

/// A scan's spec, and its filter bound to its columns.
pub struct ScanPlan {
    pub spec: ScanSpec,
    pub filter: RowFilter,
    /// Set if the engine wants only the first rows in some order.
    pub top: Option<TopRows>,
    /// Set if the engine wants only this many rows, and any will do.
    pub limit: Option<usize>,
    /// Whether a split may be answered from its listed rows. Its rows are then not filtered.
    pub trusts_counts: bool,
    /// Tells this plan's entries in the cache from those of the same scan under another filter.
    pub key: u64,
    _reservation: Option<Reservation>,
}

/// An encoded `ScanSpec` and an encoded `FilterSpec`.
pub type Request<'a> = [&'a [u8]; 2];

/// A plan that tasks share, and the request that it was made from.
type Shared = Mutex<Option<([Vec<u8>; 2], Arc<ScanPlan>)>>;

/// A task's reference to a plan. If the plan is shared, this keeps it in the cache.
pub struct HeldPlan {
    plan: Arc<ScanPlan>,
    _entry: Option<Arc<Shared>>,
}

impl Deref for HeldPlan {
    type Target = ScanPlan;

    fn deref(&self) -> &ScanPlan {
        &self.plan
    }
}

impl ScanPlan {
    /// Returns the plan for `request`, reusing the cached one if another task recently made the
    /// same request.
    pub fn of(request: Request, budget: &Arc<Budget>, cache: &Arc<ScanCache>) -> Result<HeldPlan> {
        let held = |plan, entry| HeldPlan {
            plan,
            _entry: entry,
        };
        if size_of_request(request) < MIN_SHARED_BYTES {
            return Ok(held(Self::new(request, None)?, None));
        }
        let key = format!("plan {:x}", FixedState::default().hash_one(request));
        let shared = cache.entry(key, Shared::default)?;
        let mut known = budget.lock(&shared)?;
        if let Some((_, plan)) = known.as_ref().filter(|(text, _)| *text == request) {
            return Ok(held(Arc::clone(plan), Some(Arc::clone(&shared))));
        }
        let needed = size_of_request(request) * PARSING_EXPANSION;
        let mut reservation = budget.reservation(Holder::Cache);
        if !cache.make_room(&mut reservation, needed) {
            drop(known);
            reservation = budget.reservation(Holder::Task);
            reservation.resize_or_wait(needed)?;
            return Ok(held(Self::new(request, Some(reservation))?, None));
        }
        let plan = Self::new(request, Some(reservation))?;
        *known = Some((request.map(<[u8]>::to_vec), Arc::clone(&plan)));
        Ok(held(plan, Some(Arc::clone(&shared))))
    }

    fn new(request: Request, mut reservation: Option<Reservation>) -> Result<Arc<Self>> {
        let spec: ScanSpec = spec::decode(request[0])?;
        let filter: FilterSpec = spec::decode(request[1])?;
        let (ordered, unordered) = match &filter.top {
            Some(top) if top.order.is_empty() => (None, Some(top.limit)),
            top => (top.as_ref(), None),
        };
        let plan = Self {
            filter: RowFilter::bind(&filter, &spec.fields)?,
            top: ordered
                .map(|top| TopRows::bind(top, &spec.fields))
                .transpose()?,
            limit: unordered,
            trusts_counts: filter.trusts_counts && filter.conditions.is_empty(),
            key: FixedState::default().hash_one(request),
            spec,
            _reservation: None,
        };
        if let Some(reservation) = &mut reservation {
            reservation.shrink_to(size_of_request(request) * PARSED_EXPANSION);
        }
        Ok(Arc::new(Self {
            _reservation: reservation,
            ..plan
        }))
    }
}

fn size_of_request(request: Request) -> usize {
    request.iter().map(|part| part.len()).sum()
}
