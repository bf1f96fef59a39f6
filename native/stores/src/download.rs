//! Ranged reads of one object.

use std::sync::Arc;

use object_store::ObjectStoreExt;
use object_store::path::Path;
use serac_core::io::ReadAt;
use serac_core::{Fault, Result};

use crate::client::Client;

pub struct Download {
    pub client: Arc<Client>,
    pub path: Path,
    /// As the table lists it. Iceberg's own clients trust that too.
    pub size: u64,
}

impl ReadAt for Download {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let range = offset..offset + buffer.len() as u64;
        let bytes = self
            .client
            .run(self.client.store.get_range(&self.path, range.clone()))?;
        if bytes.len() != buffer.len() {
            let cause = format!("the store has {} of the bytes {range:?}", bytes.len());
            return Err(Fault::Corrupt(cause).into());
        }
        buffer.copy_from_slice(&bytes);
        Ok(())
    }

    fn is_local(&self) -> bool {
        false
    }
}
