//! The JNI functions of `NativeMemory` and `NativeLibrary`, which configure the memory budget and
//! report memory use, open handles and the library's version and kernels.

use jni::EnvUnowned;
use jni::objects::{JClass, JString};
use jni::sys::{jint, jlong};
use serac_core::memory::Holder;
use serac_core::write::VERSION;

use crate::allocator::ALLOCATOR;
use crate::guard::{from_jni, guard};
use crate::shared::{
    AGGREGATIONS, ASSEMBLERS, BATCHES, BUDGET, CORES, IMPORTERS, PROJECTIONS, READERS, SAMPLERS,
    SCAN_CACHE, SORTERS, SPLITTERS, VECTORS, WRITERS,
};

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_configure")]
extern "system" fn configure(env: EnvUnowned, _: JClass, limit: jlong, tasks: jint, cores: jint) {
    guard(env, |_| {
        BUDGET.set_limit(limit.try_into().unwrap_or(0));
        BUDGET.set_tasks(tasks.try_into().unwrap_or(1));
        CORES.set_count(cores.try_into().unwrap_or(1));
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_reservedBytes")]
extern "system" fn reserved_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.held(Holder::Task) as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_peakBytes")]
extern "system" fn peak_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.peak() as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_cachedBytes")]
extern "system" fn cached_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.held(Holder::Cache) as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_startCounting")]
extern "system" fn start_counting(env: EnvUnowned, _: JClass) {
    guard(env, |_| {
        SCAN_CACHE.evict_idle();
        ALLOCATOR.start();
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_allocatedBytes")]
extern "system" fn allocated_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(ALLOCATOR.bytes() as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_peakAllocatedBytes")]
extern "system" fn peak_allocated_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(ALLOCATOR.peak() as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_limitBytes")]
extern "system" fn limit_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.limit() as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_requireMinimum")]
extern "system" fn require_minimum(env: EnvUnowned, _: JClass) {
    guard(env, |_| BUDGET.require_minimum())
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_openReaders")]
extern "system" fn open_readers(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| {
        Ok((READERS.len() + PROJECTIONS.len() + AGGREGATIONS.len()) as jlong)
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_openBatches")]
extern "system" fn open_batches(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BATCHES.len() as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_openWriters")]
extern "system" fn open_writers(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| {
        let shuffles = SAMPLERS.len() + SPLITTERS.len() + ASSEMBLERS.len() + SORTERS.len();
        Ok((WRITERS.len() + VECTORS.len() + IMPORTERS.len() + shuffles) as jlong)
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeLibrary_version")]
extern "system" fn version<'a>(env: EnvUnowned<'a>, _: JClass) -> JString<'a> {
    guard(env, |env| env.new_string(VERSION).map_err(from_jni))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeLibrary_kernels")]
extern "system" fn kernels<'a>(env: EnvUnowned<'a>, _: JClass) -> JString<'a> {
    guard(env, |env| {
        env.new_string(serac_kernels::instruction_set())
            .map_err(from_jni)
    })
}
