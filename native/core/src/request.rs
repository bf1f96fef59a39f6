//! The engine describes work in JSON, which is private to a release: one jar holds both sides.

use serde::de::DeserializeOwned;

use crate::Result;
use crate::error::internal;

pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    // The engine limits how deep schemas and filters go.
    parser.disable_recursion_limit();
    T::deserialize(&mut parser).map_err(|e| internal!("invalid request: {e}"))
}
