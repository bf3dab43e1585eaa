use rand::SeedableRng;

/// A random generator that gives the same numbers on every platform.
pub type Stream = rand_chacha::ChaCha8Rng;

/// The random stream of one item of work, so that results do not depend on which thread takes it.
pub fn stream(seed: u64, item: u64) -> Stream {
    let mut rng = Stream::seed_from_u64(seed);
    rng.set_stream(item);
    rng
}
