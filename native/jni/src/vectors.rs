//! The JNI functions of `NativeDeletionVectors`, which collect deleted positions and write them as
//! deletion vectors or position delete files.

use std::sync::Arc;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JIntArray, JLongArray, JObject};
use jni::sys::{jboolean, jint, jlong};
use serac_core::write::Vectors;
use serac_core::{Context, spec};

use crate::arrays::{copy, decode, indexes};
use crate::guard::{from_jni, guard};
use crate::shared::{self, SCAN_CACHE, VECTORS, WRITERS};
use crate::storage::JavaFileSource;
use crate::{sink, task};

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_create")]
extern "system" fn create(env: EnvUnowned, _: JClass) -> jlong {
    guard(env, |_| Ok(VECTORS.insert(Vectors::new(&task::budget()?))))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_addAll")]
extern "system" fn add_all(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    files: JIntArray,
    positions: JLongArray,
    count: jint,
) {
    guard(env, |env| {
        let (files, positions) = (
            copy(env, &files, 0..count)?,
            copy(env, &positions, 0..count)?,
        );
        VECTORS.with(handle, |vectors| vectors.add(&files, &positions))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_addMarked")]
extern "system" fn add_marked(env: EnvUnowned, _: JClass, handle: jlong, file: jint, batch: jlong) {
    guard(env, |_| {
        let batch = shared::batch(batch)?;
        VECTORS.with(handle, |vectors| vectors.add_marked(file, &batch))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_addColumn")]
extern "system" fn add_column(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    file: jint,
    batch: jlong,
    path: jint,
    positions: jint,
) -> jboolean {
    guard(env, |_| {
        let (batch, columns) = (shared::batch(batch)?, [path as usize, positions as usize]);
        VECTORS.with(handle, |vectors| vectors.add_column(file, &batch, columns))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_mergeBlob")]
extern "system" fn merge_blob(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    file: jint,
    blob: JByteArray,
) -> jlong {
    guard(env, |env| {
        let blob = env.convert_byte_array(&blob).map_err(from_jni)?;
        VECTORS.with(handle, |vectors| {
            Ok(vectors.merge(file, blob.into())? as jlong)
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_takeBlob")]
extern "system" fn take_blob<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: jlong,
    file: jint,
) -> JByteArray<'a> {
    guard(env, |env| {
        let blob = VECTORS.with(handle, |vectors| vectors.take(file))?;
        env.byte_array_from_slice(&blob).map_err(from_jni)
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_writePuffin")]
extern "system" fn write_puffin<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: jlong,
    encoded_spec: JByteArray,
    storage: JObject,
    sink: JObject,
) -> JByteArray<'a> {
    guard(env, |env| {
        let spec = decode(env, &encoded_spec)?;
        let context = Context::new(
            Arc::new(JavaFileSource::new(env, &storage)?),
            task::budget()?,
        );
        let sink = sink::open(env.new_global_ref(&sink).map_err(from_jni)?)?;
        let result = VECTORS.with(handle, |vectors| {
            vectors.write(&context, &SCAN_CACHE, &spec, sink)
        })?;
        env.byte_array_from_slice(&spec::encode(&result)?)
            .map_err(from_jni)
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_writeRows")]
extern "system" fn write_rows(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    spec: JByteArray,
    numbers: JIntArray,
    storage: JObject,
    writer: jlong,
) {
    guard(env, |env| {
        let (spec, numbers) = (decode(env, &spec)?, indexes(env, &numbers)?);
        let context = Context::new(
            Arc::new(JavaFileSource::new(env, &storage)?),
            task::budget()?,
        );
        VECTORS.with(handle, |vectors| {
            WRITERS.with(writer, |writer| {
                vectors.write_rows(&context, &SCAN_CACHE, &spec, &numbers, writer)
            })
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeDeletionVectors_free")]
extern "system" fn free(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        VECTORS.remove(handle);
        Ok(())
    })
}
