//! What all tasks of an executor share, and the exports of `NativeMemory`.

use std::sync::{Arc, LazyLock};

use jni::EnvUnowned;
use jni::objects::JClass;
use jni::sys::{jint, jlong};
use serac_core::deletes::DeleteCache;
use serac_core::memory::{Budget, Holder};

use crate::guard::guard;
use crate::reader::READERS;

/// Empty until the first task sets its limit.
pub static BUDGET: LazyLock<Arc<Budget>> = LazyLock::new(|| Budget::new(0));
pub static DELETE_CACHE: LazyLock<Arc<DeleteCache>> = LazyLock::new(Arc::default);

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_configure")]
extern "system" fn configure(env: EnvUnowned, _: JClass, limit: jlong, tasks: jint) {
    guard(env, |_| {
        BUDGET.set_limit(limit.try_into().unwrap_or(0));
        BUDGET.set_tasks(tasks.try_into().unwrap_or(1));
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_reservedBytes")]
extern "system" fn reserved_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.held(Holder::Task) as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_cachedBytes")]
extern "system" fn cached_bytes(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(BUDGET.held(Holder::Cache) as jlong))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeMemory_openReaders")]
extern "system" fn open_readers(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(READERS.len() as jlong))
}
