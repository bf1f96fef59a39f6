//! The JNI functions of `NativeSampler`, `NativeSplitter`, `NativeAssembler` and `NativeSorter`,
//! which bring a write's rows into their tasks and their order.

use std::sync::Arc;

use jni::EnvUnowned;
use jni::objects::{JByteArray, JClass, JIntArray};
use jni::sys::{jboolean, jint, jlong};
use serac_core::shuffle::{Assembler, Sampler, Sorter, Splitter};
use serac_core::spec::{self, KeyedSpec};

use crate::allocator::trim_heap;
use crate::arrays::{decode, indexes};
use crate::guard::{from_jni, guard};
use crate::import::import;
use crate::shared::{self, ASSEMBLERS, Producer, SAMPLERS, SORTERS, SPLITTERS};
use crate::task;

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSampler_create")]
extern "system" fn create_sampler(
    env: EnvUnowned,
    _: JClass,
    spec: JByteArray,
    capacity: jint,
    seed: jlong,
) -> jlong {
    guard(env, |env| {
        let spec = decode(env, &spec)?;
        let sampler = Sampler::new(&task::budget()?, spec, capacity as usize, seed as u64)?;
        Ok(SAMPLERS.insert(sampler))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSampler_add")]
extern "system" fn sample(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    batch: jlong,
    columns: JIntArray,
) {
    guard(env, |env| {
        let (batch, picked) = (shared::batch(batch)?, indexes(env, &columns)?);
        SAMPLERS.with(handle, |sampler| sampler.add(&batch, &picked))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSampler_result")]
extern "system" fn sampled_keys<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: jlong,
) -> JByteArray<'a> {
    guard(env, |env| {
        let sample = SAMPLERS.with(handle, |sampler| spec::encode(sampler.sample()))?;
        env.byte_array_from_slice(&sample).map_err(from_jni)
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSampler_free")]
extern "system" fn free_sampler(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        SAMPLERS.remove(handle);
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSplitter_create")]
extern "system" fn create_splitter(env: EnvUnowned, _: JClass, spec: JByteArray) -> jlong {
    guard(env, |env| {
        Ok(SPLITTERS.insert(Splitter::new(task::budget()?, decode(env, &spec)?)?))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSplitter_load")]
extern "system" fn split(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    batch: jlong,
    columns: JIntArray,
) {
    guard(env, |env| {
        let (batch, picked) = (shared::batch(batch)?, indexes(env, &columns)?);
        SPLITTERS.with(handle, |splitter| splitter.load(batch, picked))
    })
}

/// Returns the partition of the next piece, or -1 after the last.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSplitter_advance")]
extern "system" fn advance(env: EnvUnowned, _: JClass, handle: jlong) -> jint {
    guard(env, |_| {
        let partition = SPLITTERS.with(handle, Splitter::advance)?;
        Ok(partition.map_or(-1, |partition| partition as jint))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSplitter_piece")]
extern "system" fn piece<'a>(env: EnvUnowned<'a>, _: JClass, handle: jlong) -> JByteArray<'a> {
    guard(env, |env| {
        SPLITTERS.with(handle, |splitter| {
            env.byte_array_from_slice(splitter.piece())
                .map_err(from_jni)
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSplitter_free")]
extern "system" fn free_splitter(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        SPLITTERS.remove(handle);
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_create")]
extern "system" fn create_assembler(env: EnvUnowned, _: JClass, spec: JByteArray) -> jlong {
    guard(env, |env| {
        let (budget, spec) = (task::budget()?, decode::<KeyedSpec>(env, &spec)?);
        let assembler = Assembler::new(&budget, spec.fields);
        Ok(ASSEMBLERS.insert(Producer::new(assembler, budget)))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_add")]
extern "system" fn assemble(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    piece: JByteArray,
) -> jboolean {
    guard(env, |env| {
        let piece = env.convert_byte_array(&piece).map_err(from_jni)?;
        ASSEMBLERS.with(handle, |assembler| assembler.source.add(&piece))
    })
}

/// Returns the handle of a new batch, which Java must free, or zero if no piece was added.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_nextBatch")]
extern "system" fn assembled(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        ASSEMBLERS.with(handle, |assembler| {
            let batch = assembler.source.next_batch()?;
            Ok(assembler.export(batch))
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_reserveForRows")]
extern "system" fn reserve_for_rows(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        ASSEMBLERS.with(
            handle,
            |assembler| Ok(assembler.source.reserve(0)? as jlong),
        )
    })
}

/// Returns the handle of a copy of the rows that Java gathered at `address`, which take about
/// `bytes`.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_copyRows")]
extern "system" fn copy_rows(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    address: jlong,
    bytes: jlong,
) -> jlong {
    guard(env, |_| {
        ASSEMBLERS.with(handle, |assembler| {
            assembler.source.reserve(bytes as usize)?;
            // SAFETY: Java's `BatchBuilder` made the array from the schema that the assembler has.
            let batch = unsafe { import(address as usize, assembler.source.schema()) }?;
            Ok(assembler.export(Some(batch)))
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeAssembler_free")]
extern "system" fn free_assembler(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        ASSEMBLERS.remove(handle);
        Ok(())
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_checkSpec")]
extern "system" fn check_spec(env: EnvUnowned, _: JClass, spec: JByteArray) {
    guard(env, |env| Sorter::check(decode(env, &spec)?))
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_create")]
extern "system" fn create_sorter(env: EnvUnowned, _: JClass, spec: JByteArray) -> jlong {
    guard(env, |env| {
        let budget = task::budget()?;
        let sorter = Sorter::new(Arc::clone(&budget), decode(env, &spec)?)?;
        Ok(SORTERS.insert(Producer::new(sorter, budget)))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_add")]
extern "system" fn sort(
    env: EnvUnowned,
    _: JClass,
    handle: jlong,
    batch: jlong,
    columns: JIntArray,
) {
    guard(env, |env| {
        let (batch, picked) = (shared::batch(batch)?, indexes(env, &columns)?);
        SORTERS.with(handle, |sorter| sorter.source.add(&batch, &picked))
    })
}

/// Returns the handle of a new batch, which Java must free, or zero after the last row.
#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_nextBatch")]
extern "system" fn sorted(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        SORTERS.with(handle, |sorter| {
            let batch = sorter.source.next_batch()?;
            Ok(sorter.export(batch))
        })
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_spilledBytes")]
extern "system" fn spilled_bytes(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        SORTERS.with(handle, |sorter| Ok(sorter.source.spilled_bytes() as jlong))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_peakMemory")]
extern "system" fn peak_memory(env: EnvUnowned, _: JClass, handle: jlong) -> jlong {
    guard(env, |_| {
        SORTERS.with(handle, |sorter| Ok(sorter.source.peak_memory() as jlong))
    })
}

#[unsafe(export_name = "Java_io_serac_spark_internal_bridge_NativeSorter_free")]
extern "system" fn free_sorter(env: EnvUnowned, _: JClass, handle: jlong) {
    guard(env, |_| {
        let peak = SORTERS.with(handle, |sorter| Ok(sorter.source.peak_memory()));
        SORTERS.remove(handle);
        trim_heap(peak.unwrap_or(0));
        Ok(())
    })
}
