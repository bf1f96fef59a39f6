//! Connects the memory budget to the Spark task that is calling into the library.

use std::path::PathBuf;
use std::sync::Arc;

use jni::objects::{JClass, JString};
use jni::refs::Global;
use jni::{jni_sig, jni_str};
use serac_core::Result;
use serac_core::memory::{Budget, Task};

use crate::guard::call;
use crate::shared::{BUDGET, SCAN_CACHE};

struct SparkTask {
    id: i64,
    /// Java's `CurrentTask` class, whose static methods refer to the calling thread's task. That is
    /// always this task, because only a task's own threads wait for memory or spill.
    class: Global<JClass<'static>>,
}

/// The executor's budget, for the task that this thread runs.
pub fn budget() -> Result<Arc<Budget>> {
    let task = call(|env| {
        let class = env.find_class(jni_str!("io/serac/spark/internal/bridge/CurrentTask"))?;
        let id = env.call_static_method(&class, jni_str!("id"), jni_sig!("()J"), &[])?;
        Ok(SparkTask {
            id: id.j()?,
            class: env.new_global_ref(class)?,
        })
    })?;
    Ok(BUDGET.for_task(task))
}

impl Task for SparkTask {
    fn id(&self) -> i64 {
        self.id
    }

    fn evict_idle(&self) {
        SCAN_CACHE.evict_idle();
    }

    fn fail_if_killed(&self) -> Result<()> {
        call(|env| {
            let name = jni_str!("failIfKilled");
            env.call_static_method(&self.class, name, jni_sig!("()V"), &[])?
                .v()
        })
    }

    fn spill_folder(&self) -> Result<PathBuf> {
        call(|env| {
            let (name, signature) = (jni_str!("localFolder"), jni_sig!("()Ljava/lang/String;"));
            let folder = env.call_static_method(&self.class, name, signature, &[])?;
            let folder = env.cast_local::<JString>(folder.l()?)?;
            Ok(folder.try_to_string(env)?.into())
        })
    }
}
