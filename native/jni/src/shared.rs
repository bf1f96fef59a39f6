//! Everything that lives as long as the library: what an executor's tasks share, and the objects
//! that Java holds handles to. The modules of exports depend on this one, and not on each other.

use std::sync::{Arc, LazyLock, Mutex};

use arrow_data::ffi::FFI_ArrowArray;
use serac_core::ScanCache;
use serac_core::aggregate::Aggregation;
use serac_core::batch::Batch;
use serac_core::memory::{Budget, Holder, Reservation};
use serac_core::project::Projection;
use serac_core::rows::UnsafeRows;
use serac_core::scan::Scan;
use serac_core::shuffle::{Assembler, Importer, Sampler, Sorter, Splitter};
use serac_core::write::{Cores, Vectors, Writer};

use crate::handles::Handles;

/// The executor's memory. Its limit is zero until the first task sets one.
pub static BUDGET: LazyLock<Arc<Budget>> = LazyLock::new(|| Budget::new(0));
pub static CORES: LazyLock<Arc<Cores>> = LazyLock::new(Arc::default);
pub static SCAN_CACHE: LazyLock<Arc<ScanCache>> = LazyLock::new(Arc::default);

pub static READERS: Handles<Producer<Scan>> = Handles::new();
pub static PROJECTIONS: Handles<Producer<Projection>> = Handles::new();
pub static AGGREGATIONS: Handles<Producer<Aggregation>> = Handles::new();
pub static SAMPLERS: Handles<Sampler> = Handles::new();
pub static SPLITTERS: Handles<Splitter> = Handles::new();
pub static ASSEMBLERS: Handles<Producer<Assembler>> = Handles::new();
pub static IMPORTERS: Handles<Producer<Importer>> = Handles::new();
pub static SORTERS: Handles<Producer<Sorter>> = Handles::new();
pub static BATCHES: Handles<ExportedBatch> = Handles::new();
pub static WRITERS: Handles<Writer> = Handles::new();
pub static VECTORS: Handles<Vectors> = Handles::new();

/// The native state of a Java `BatchProducer`.
pub struct Producer<T> {
    pub source: T,
    budget: Arc<Budget>,
    /// The buffers in which all of the source's batches are laid out as Spark's rows.
    row_block: Arc<Mutex<UnsafeRows>>,
}

impl<T> Producer<T> {
    pub fn new(source: T, budget: Arc<Budget>) -> Self {
        Self {
            source,
            budget,
            row_block: Arc::default(),
        }
    }

    /// Returns a new handle for `batch`, or zero for none.
    pub fn export(&self, batch: Option<Batch>) -> i64 {
        batch.map_or(0, |batch| {
            BATCHES.insert(ExportedBatch {
                batch: Arc::new(batch),
                array: None,
                row_block: Arc::clone(&self.row_block),
                reservation: self.budget.reservation(Holder::Task),
            })
        })
    }
}

/// The native state of a Java `NativeBatch`.
pub struct ExportedBatch {
    pub batch: Arc<Batch>,
    /// The struct through which Java reads the columns, once Java has asked for it. It is boxed so
    /// that its address is stable.
    pub array: Option<Box<FFI_ArrowArray>>,
    pub row_block: Arc<Mutex<UnsafeRows>>,
    /// The batch's own reservation, which is empty while the reader's reservation covers the batch.
    pub reservation: Reservation,
}

/// The batch behind a handle.
pub fn batch(handle: i64) -> serac_core::Result<Arc<Batch>> {
    BATCHES.with(handle, |exported| Ok(Arc::clone(&exported.batch)))
}
