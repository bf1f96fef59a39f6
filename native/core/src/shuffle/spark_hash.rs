//! The hash by which Spark distributes rows, so that each row reaches the task that it would on
//! stock.
//!
//! It is Murmur3 with one difference, which rules out a library: each byte after a string's last
//! whole word is mixed in as a word of its own.

use crate::column::Flat;
use crate::schema::decimal_bytes;

pub const SEED: u32 = 42;

/// Hashes each of `rows` with its hash so far as the seed.
pub fn mix_in(values: &Flat, rows: impl Iterator<Item = usize>, hashes: &mut [u32]) {
    macro_rules! each {
        ($row:ident => $bytes:expr) => {
            rows.for_each(|$row| hashes[$row] = hash(&$bytes, hashes[$row]))
        };
    }
    match values {
        Flat::Bits(bits) => each!(row => i32::from(bits.get(row)).to_le_bytes()),
        Flat::Int32(values) => each!(row => values[row].to_le_bytes()),
        Flat::Int64(values) => each!(row => values[row].to_le_bytes()),
        Flat::Int128(values) => each!(row => decimal_bytes(values[row])),
        Flat::Bytes(strings) => each!(row => strings.get(row)[..]),
    }
}

#[inline]
fn hash(bytes: &[u8], seed: u32) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word));
    let words = words.chain(tail.iter().map(|&byte| byte as i8 as u32));
    let mixed = words.fold(seed, |hash, word| {
        let word = word.wrapping_mul(0xCC9E_2D51).rotate_left(15);
        let hash = (hash ^ word.wrapping_mul(0x1B87_3593)).rotate_left(13);
        hash.wrapping_mul(5).wrapping_add(0xE654_6B64)
    });
    let hash = mixed ^ bytes.len() as u32;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85EB_CA6B);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xC2B2_AE35);
    hash ^ hash >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_sparks_hash_function_holds() {
        // SELECT hash('Spark', array(123), 2)
        let parts: [&[u8]; 3] = [b"Spark", &123i32.to_le_bytes(), &2i32.to_le_bytes()];
        let hashed = parts.iter().fold(SEED, |seed, part| hash(part, seed));
        assert_eq!(hashed as i32, -1_321_691_492);
    }
}
