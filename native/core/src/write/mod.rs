//! Writes one task's data files and deletion vectors. The engine chooses their paths, and commits
//! them to the table.

mod column;
mod cores;
mod data_file;
mod data_files;
mod input;
mod layout;
mod output;
mod partitioner;
mod puffin;
mod transform;
mod vectors;
mod writer;

pub use cores::Cores;
pub use data_files::DataFiles;
pub(crate) use input::check_schema;
pub use vectors::Vectors;
pub use writer::{Destination, Writer};

/// Serac's version, which every file that it writes carries.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
