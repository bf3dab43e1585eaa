//! The LZF and shuffle filters agree with byte-by-byte versions, and zstd keeps to its limit.

#![no_main]

// The filters are private to the reader, and a whole file seldom leads the fuzzer to them.
#[path = "../../crates/io/src/hdf5/lzf.rs"]
#[allow(dead_code)]
mod lzf;
#[path = "../../crates/io/src/hdf5/shuffle.rs"]
#[allow(dead_code)]
mod shuffle;
#[path = "../../crates/io/src/hdf5/zstd.rs"]
#[allow(dead_code)]
mod zstd_filter;

fn inflate(input: &[u8]) -> Option<Vec<u8>> {
    let (mut bytes, mut output) = (input.iter().map(|&byte| usize::from(byte)), Vec::new());
    while let Some(control) = bytes.next() {
        if control < 32 {
            for _ in 0..=control {
                output.push(bytes.next()? as u8);
            }
            continue;
        }
        let length = control / 32 + 2 + if control / 32 == 7 { bytes.next()? } else { 0 };
        let distance = control % 32 * 256 + bytes.next()? + 1;
        for _ in 0..length {
            output.push(output[output.len().checked_sub(distance)?]);
        }
    }
    Some(output)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&setting, bytes)) = input.split_first() else { return };
    let limit = usize::from(setting).pow(2);
    assert_eq!(lzf::inflate(bytes, limit), inflate(bytes).filter(|plain| plain.len() <= limit));
    assert!(zstd_filter::inflate(bytes, limit).is_none_or(|plain| plain.len() <= limit));
    let packed = zstd::bulk::compress(bytes, 1).unwrap();
    let fitting = (bytes.len() <= limit).then_some(bytes);
    assert_eq!(zstd_filter::inflate(&packed, limit).as_deref(), fitting);

    let size = usize::from(setting % 16 + 1);
    let count = bytes.len() / size;
    let source = |at| if at < count * size { at % size * count + at / size } else { at };
    assert!(
        shuffle::undo(bytes, size).into_iter().eq((0..bytes.len()).map(|at| bytes[source(at)]))
    );
});
