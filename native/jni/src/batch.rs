//! The JNI functions of `NativeBatch`, which give Java a batch as Arrow columns or as Spark rows.

use std::sync::PoisonError;

use arrow_array::{Array, StructArray};
use arrow_data::ffi::FFI_ArrowArray;
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JIntArray};
use jni::sys::{jint, jlong};

use crate::arrays::indexes;
use crate::export::export;
use crate::guard::{from_jni, guard};
use crate::shared::{BATCHES, batch};

/// Returns the address of an `ArrowArray` of structs, which is valid until the batch is freed.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_address")]
extern "system" fn address(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        BATCHES.with(handle, |exported| {
            let array = (exported.array).get_or_insert_with(|| Box::new(export(&exported.batch)));
            Ok(std::ptr::from_ref(&**array).expose_provenance() as jlong)
        })
    })
}

/// Moves a plain Arrow view of some columns into the empty `ArrowArray` at `target`. Whoever then
/// releases that array may do so on any thread, and at any time after the batch is freed.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_exportPlain")]
extern "system" fn export_plain(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    columns: JIntArray,
    target: jlong,
) {
    guard(env, |env| {
        let view = batch(handle)?.to_record_batch(&indexes(env, &columns)?)?;
        let array = FFI_ArrowArray::new(&StructArray::from(view).into_data());
        let target = std::ptr::with_exposed_provenance_mut::<FFI_ArrowArray>(target as usize);
        // SAFETY: Java passes the address of an `ArrowArray` that it allocated for this call.
        unsafe { target.write_unaligned(array) };
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_rows")]
extern "system" fn rows(env: EnvUnowned, _: JClass, handle: jlong) -> jint {
    guard(env, |_| {
        BATCHES.with(handle, |exported| Ok(exported.batch.rows as jint))
    })
}

/// Gives the batch a reservation of its own, so that it may outlive its reader's next call.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_reserve")]
extern "system" fn reserve(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        BATCHES.with(handle, |exported| {
            exported.reservation.resize_or_wait(exported.batch.memory())
        })
    })
}

/// Lays out one block of `UnsafeRow`s, starting at row `from` of the batch. Returns the number of
/// rows, and fills `offsets` with the start of each row and the end of the last.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_layOutRows")]
extern "system" fn lay_out_rows(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    columns: JIntArray,
    from: jint,
    to: jint,
    offsets: JIntArray,
) -> jint {
    guard(env, |env| {
        let picked = indexes(env, &columns)?;
        BATCHES.with(handle, |exported| {
            let (batch, rows) = (&exported.batch, from as usize..to as usize);
            let mut block = exported
                .row_block
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let count = block.fill(&batch.columns, &batch.schema, &picked, rows)?;
            let starts: Vec<_> = block.offsets().collect();
            offsets.set_region(env, 0, &starts).map_err(from_jni)?;
            Ok(count as jint)
        })
    })
}

/// Copies the block that was last laid out to the Java heap.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_copyRows")]
extern "system" fn copy_rows(env: EnvUnowned, _: JClass, handle: jlong, target: JByteArray) {
    guard(env, |env| {
        BATCHES.with(handle, |exported| {
            let mut block = exported
                .row_block
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            let copied = target.set_region(env, 0, bytemuck::cast_slice(block.bytes()));
            block.free_huge_block();
            copied.map_err(from_jni)
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeBatch_free")]
extern "system" fn free(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        BATCHES.remove(handle);
        Ok(())
    })
}
