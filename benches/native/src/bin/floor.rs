//! Prints the median seconds that two threads take to read, check and decompress columns' pages.
//!
//! Usage: `floor COLUMNS FILE...`, where `COLUMNS` is `*` or top-level names with commas between.

use std::error::Error;
use std::fs::File;
use std::hint::black_box;
use std::time::Instant;

use parquet::file::reader::{FileReader, SerializedFileReader};
use rayon::prelude::*;

const RUNS: usize = 5;

fn decompress(path: &str, columns: &str) -> parquet::errors::Result<()> {
    let file = SerializedFileReader::new(File::open(path)?)?;
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index)?;
        for (leaf, chunk) in group.metadata().columns().iter().enumerate() {
            let name = &chunk.column_path().parts()[0];
            if columns == "*" || columns.split(',').any(|wanted| wanted == name) {
                for page in group.get_column_page_reader(leaf)? {
                    black_box(page?);
                }
            }
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (columns, files) = arguments
        .split_first()
        .ok_or("usage: floor COLUMNS FILE...")?;
    rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .build_global()?;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        files
            .par_iter()
            .try_for_each(|path| decompress(path, columns))?;
        times.push(start.elapsed());
    }
    times.sort();
    println!("{}", times[RUNS / 2].as_secs_f64());
    Ok(())
}
