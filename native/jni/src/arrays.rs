//! Copies of Java's primitive arrays.

use std::ops::Range;

use jni::Env;
use jni::objects::{JPrimitiveArray, TypeArray};
use jni::sys::jint;
use serac_core::Result;

use crate::guard::from_jni;

pub fn copy<T: TypeArray + Default>(
    env: &Env,
    array: &JPrimitiveArray<T>,
    range: Range<jint>,
) -> Result<Vec<T>> {
    let mut values = vec![T::default(); range.len()];
    array
        .get_region(env, range.start, &mut values)
        .map_err(from_jni)?;
    Ok(values)
}
