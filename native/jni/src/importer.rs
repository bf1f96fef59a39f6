//! The JNI functions of `NativeImporter`, which takes Comet's batches through the Arrow C interface.

use std::ptr::with_exposed_provenance_mut;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::make_array;
use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JLongArray};
use jni::sys::{jboolean, jint, jlong};
use serac_core::shuffle::Importer;
use serac_core::spec::KeyedSpec;

use crate::arrays::{copy, decode};
use crate::guard::{from_jni, guard};
use crate::shared::{IMPORTERS, Producer};
use crate::task;

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeImporter_create")]
extern "system" fn create(env: EnvUnowned, _: JClass, spec: JByteArray) -> jlong {
    guard(env, |env| {
        let (budget, spec) = (task::budget()?, decode::<KeyedSpec>(env, &spec)?);
        let importer = Importer::new(&budget, spec.fields);
        Ok(IMPORTERS.insert(Producer::new(importer, budget)))
    })
}

/// Moves each column out of its `ArrowArray` and `ArrowSchema`, even if it returns false.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeImporter_load")]
extern "system" fn load(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    arrays: JLongArray,
    schemas: JLongArray,
) -> jboolean {
    guard(env, |env| {
        let all = 0..arrays.len(env).map_err(from_jni)? as jint;
        let (arrays, schemas) = (copy(env, &arrays, all.clone())?, copy(env, &schemas, all)?);
        let columns = arrays.into_iter().zip(schemas).map(|(array, schema)| {
            // SAFETY: Java passes structs that Arrow's own exporter has just filled, and uses them
            // no more.
            let data = unsafe {
                from_ffi(
                    FFI_ArrowArray::from_raw(with_exposed_provenance_mut(array as usize)),
                    &FFI_ArrowSchema::from_raw(with_exposed_provenance_mut(schema as usize)),
                )
            };
            data.ok().map(make_array)
        });
        // All columns are moved first, since one that stayed behind would never be released.
        let Some(columns) = Vec::from_iter(columns).into_iter().collect() else {
            return Ok(false);
        };
        IMPORTERS.with(handle, |importer| Ok(importer.source.load(columns)))
    })
}

/// Returns the handle of a new batch, which Java must free, or zero if no row is left.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeImporter_nextBatch")]
extern "system" fn next_batch(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        IMPORTERS.with(handle, |importer| {
            let batch = importer.source.next_batch()?;
            Ok(importer.export(batch))
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeImporter_free")]
extern "system" fn free(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        IMPORTERS.remove(handle);
        Ok(())
    })
}
