//! The exports of `NativeReader`.

use std::sync::Arc;

use arrow_data::ffi::FFI_ArrowArray;
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JLongArray, JObject};
use jni::sys::jlong;
use serac_core::Context;
use serac_core::column::Batch;
use serac_core::scan::Scan;

use crate::executor::{BUDGET, DELETE_CACHE};
use crate::export::export;
use crate::guard::{from_jni, guard};
use crate::handles::Handles;
use crate::storage::JavaStorage;

pub static READERS: Handles<Reader> = Handles::new();

pub struct Reader {
    scan: Scan,
    /// The batch that Java is reading. It lives until the next call that advances or closes.
    lent: Option<(Arc<Batch>, Box<FFI_ArrowArray>)>,
}

impl Reader {
    /// The batch that Java was last given.
    pub fn batch(&self) -> Option<Arc<Batch>> {
        self.lent.as_ref().map(|(batch, _)| Arc::clone(batch))
    }
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeReader_create")]
extern "system" fn create(
    env: EnvUnowned,
    _: JClass,
    request: JByteArray,
    storage: JObject,
) -> jlong {
    guard(env, |env| {
        let request = env.convert_byte_array(&request).map_err(from_jni)?;
        let context = Context::new(
            Arc::new(JavaStorage::new(env, &storage)?),
            Arc::clone(&BUDGET),
        );
        let scan = Scan::new(context, Arc::clone(&DELETE_CACHE), &request)?;
        Ok(READERS.insert(Reader { scan, lent: None }))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeReader_openSplit")]
extern "system" fn open_split(env: EnvUnowned, _: JClass, handle: jlong, request: JByteArray) {
    guard(env, |env| {
        let request = env.convert_byte_array(&request).map_err(from_jni)?;
        READERS.with(handle, |reader| reader.scan.open_split(&request))
    })
}

/// Returns the address of an `ArrowArray` of structs, or zero at the end of the split.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeReader_nextBatch")]
extern "system" fn next_batch(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        READERS.with(handle, |reader| {
            // Freed first, so that the next batch gets the same memory while it is in the cache.
            reader.lent = None;
            let Some(batch) = reader.scan.next_batch()?.map(Arc::new) else {
                return Ok(0);
            };
            let array = Box::new(export(&batch));
            let (_, array) = reader.lent.insert((batch, array));
            Ok(std::ptr::from_ref(&**array).expose_provenance() as jlong)
        })
    })
}

/// Fills `counts` in the order of Java's `ScanCounter`.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeReader_counters")]
extern "system" fn counters(env: EnvUnowned, _: JClass, handle: jlong, counts: JLongArray) {
    guard(env, |env| {
        READERS.with(handle, |reader| {
            let metrics = reader.scan.metrics();
            let counters = [
                &metrics.rows_deleted,
                &metrics.bytes_read,
                &metrics.pages_read,
                &metrics.pages_skipped,
                &metrics.row_groups_skipped,
                &metrics.files_skipped,
                &metrics.delete_files_read,
                &metrics.peak_memory,
            ];
            counts
                .set_region(env, 0, &counters.map(|counter| counter.get() as jlong))
                .map_err(from_jni)
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeReader_free")]
extern "system" fn free(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        READERS.remove(handle);
        Ok(())
    })
}
