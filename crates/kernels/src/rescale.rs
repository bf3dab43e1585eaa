/// A factor's exponent stays within this, so that it and its reciprocal are normal numbers.
const MAX_SHIFT: i32 = 1000;
const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f64::MAX_EXP - 1;

/// The power of two that takes `magnitude` into `[2^exponent, 2^(exponent + 1))`, or as near as a
/// factor of `2^±1000` can. Multiplying by it rounds nothing. It is 1 for a magnitude of 0.
///
/// ```
/// use persist_topo_kernels::power_of_two_scale;
///
/// assert_eq!([5.0, 4.0, 0.3, 0.0].map(|v| power_of_two_scale(v, 0)), [0.25, 0.25, 4.0, 1.0]);
/// assert_eq!(power_of_two_scale(5e-324, 100), 2f64.powi(1000));
/// ```
#[inline]
pub fn power_of_two_scale(magnitude: f64, exponent: i32) -> f64 {
    if magnitude == 0.0 {
        return 1.0;
    }
    let own = (magnitude.abs().to_bits() >> MANTISSA_BITS) as i32 - EXPONENT_BIAS;
    let shift = (exponent - own).clamp(-MAX_SHIFT, MAX_SHIFT);
    f64::from_bits(((shift + EXPONENT_BIAS) as u64) << MANTISSA_BITS)
}
