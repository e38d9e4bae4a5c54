//! Numbers as NumPy and ONNX store them.

use crate::error::{Error, Result};

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Encoding {
    /// IEEE 754, of 2, 4 or 8 bytes.
    Float(usize),
    /// The upper half of an `f32`.
    BrainFloat,
    Signed(usize),
    Unsigned(usize),
}

impl Encoding {
    pub fn bytes(self) -> usize {
        match self {
            Self::Float(bytes) | Self::Signed(bytes) | Self::Unsigned(bytes) => bytes,
            Self::BrainFloat => 2,
        }
    }

    /// The number whose bits are the lowest of these.
    pub fn value(self, bits: u64) -> f64 {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Float(8) => f64::from_bits(bits),
            Self::Float(4) => f32::from_bits(bits as u32).into(),
            Self::BrainFloat => f32::from_bits((bits as u32) << 16).into(),
            Self::Float(_) => {
                // Its fields, moved to where an `f64` has them, are short only of the exponent's bias.
                let (sign, size) = ((bits >> 15 & 1) << 63, (bits & 0x7fff) << 42);
                let exponent = if bits & 0x7c00 == 0x7c00 { 0x7ff << 52 } else { 0 };
                f64::from_bits(sign | exponent | size) * f64::from_bits((1023 + 1023 - 15) << 52)
            }
            Self::Signed(_) => ((bits << unused) as i64 >> unused) as f64,
            Self::Unsigned(_) => (bits << unused >> unused) as f64,
        }
    }

    /// `count` numbers, which must fill `bytes`.
    pub fn decode(self, bytes: &[u8], count: usize, is_big_endian: bool) -> Result<Vec<f64>> {
        if bytes.len() != count * self.bytes() {
            let (wanted, found) = (count * self.bytes(), bytes.len());
            return Err(Error::new(format!("it is damaged: {count} numbers take {wanted} bytes, not {found}")));
        }
        let push = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        let bits = |bytes: &[u8]| if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        Ok(bytes.chunks(self.bytes()).map(|bytes| self.value(bits(bytes))).collect())
    }
}
