//! Parquet's delta encodings, which version 2 pages use for integers and strings that have no
//! dictionary.

use serac_kernels::Strings;

use crate::thrift::put_varint;

/// These sizes are parquet-java's.
const BLOCK: usize = 128;
const MINIBLOCKS: usize = 4;
const MINIBLOCK: usize = BLOCK / MINIBLOCKS;

/// Appends `DELTA_BINARY_PACKED` integers of a column that has `bits` bits, in which differences
/// wrap around.
pub fn write_integers(values: &[i64], bits: u32, out: &mut Vec<u8>) {
    let put_signed = |value: i64, out: &mut _| put_varint((value << 1 ^ value >> 63) as u64, out);
    for size in [BLOCK, MINIBLOCKS, values.len()] {
        put_varint(size as u64, out);
    }
    put_signed(values.first().copied().unwrap_or(0), out);
    let unused = i64::BITS - bits;
    let difference = |pair: &[i64]| pair[1].wrapping_sub(pair[0]) << unused >> unused;
    let deltas: Vec<_> = values.windows(2).map(difference).collect();
    for block in deltas.chunks(BLOCK) {
        let least = block.iter().copied().min().unwrap_or(0);
        put_signed(least, out);
        let widths = out.len();
        out.extend([0; MINIBLOCKS]);
        for (index, deltas) in block.chunks(MINIBLOCK).enumerate() {
            let mut padded = [0; MINIBLOCK];
            for (slot, delta) in padded.iter_mut().zip(deltas) {
                *slot = delta.wrapping_sub(least) as u64;
            }
            out[widths + index] = pack(&padded, out);
        }
    }
}

/// Appends `DELTA_BYTE_ARRAY` strings, each without what it shares with the one before it.
pub fn write_strings(strings: &Strings, out: &mut Vec<u8>) {
    let (mut shared, mut lengths, mut suffixes) = (Vec::new(), Vec::new(), Vec::new());
    let mut previous: &[u8] = &[];
    for value in strings.iter() {
        let same = (value.iter().zip(previous)).take_while(|(a, b)| a == b);
        let (prefix, suffix) = value.split_at(same.count());
        shared.push(prefix.len() as i64);
        lengths.push(suffix.len() as i64);
        suffixes.extend_from_slice(suffix);
        previous = value;
    }
    write_integers(&shared, i32::BITS, out);
    write_integers(&lengths, i32::BITS, out);
    out.extend(suffixes);
}

/// Appends `values` in as few bits each as the greatest needs, and returns that number.
fn pack(values: &[u64; MINIBLOCK], out: &mut Vec<u8>) -> u8 {
    let width = u64::BITS - values.iter().fold(0, |all, v| all | v).leading_zeros();
    let (mut pending, mut filled) = (0u128, 0);
    for &value in values {
        pending |= u128::from(value) << filled;
        filled += width;
        while filled >= u32::BITS {
            out.extend((pending as u32).to_le_bytes());
            (pending, filled) = (pending >> u32::BITS, filled - u32::BITS);
        }
    }
    width as u8
}
