//! What each operation means for real numbers, written without any of the code under test.

use astro_float::{BigFloat, Consts, Radix, RoundingMode};

use crate::expr::{Activation, Binary, Interval, Unary};

/// Enough for the sum of any two floats to be exact.
const SUM_BITS: usize = 2304;
/// An elementary function is computed to more bits than are kept, so that an exact value comes out exact.
const WORKING_BITS: usize = 320;
const KEPT_BITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;
const ROUGHLY: RoundingMode = RoundingMode::None;

pub type Precise = BigFloat;

pub fn real(x: f64) -> Precise {
    // The library misreads subnormal floats.
    let scale = 2f64.powi(64);
    if x.is_subnormal() { divide(&real(x * scale), &real(scale)) } else { Precise::from_f64(x, 64) }
}

pub fn add(a: &Precise, b: &Precise) -> Precise {
    a.add(b, SUM_BITS, NEAREST)
}

pub fn subtract(a: &Precise, b: &Precise) -> Precise {
    a.sub(b, SUM_BITS, NEAREST)
}

pub fn multiply(a: &Precise, b: &Precise) -> Precise {
    a.mul(b, SUM_BITS, NEAREST)
}

pub fn divide(a: &Precise, b: &Precise) -> Precise {
    a.div(b, SUM_BITS, NEAREST)
}

pub fn lies_in(x: &Precise, range: Interval) -> bool {
    real(range.lo) <= *x && *x <= real(range.hi)
}

fn rounded(mut x: Precise, bits: usize) -> Precise {
    x.set_precision(bits, NEAREST).unwrap();
    x
}

/// Each function gives `None` where the value is undefined, or too large for a float.
pub struct Oracle(Consts);

impl Oracle {
    pub fn new() -> Self {
        Self(Consts::new().unwrap())
    }

    pub fn pi(&mut self) -> Precise {
        self.0.pi(WORKING_BITS, NEAREST)
    }

    pub fn decimal(&mut self, text: &str) -> Precise {
        Precise::parse(text, Radix::Dec, WORKING_BITS, NEAREST, &mut self.0)
    }

    fn in_floats(x: Precise) -> Option<Precise> {
        (x.abs() <= real(f64::MAX)).then_some(x)
    }

    pub fn unary(&mut self, op: Unary, x: &Precise) -> Option<Precise> {
        let (zero, one) = (real(0.0), real(1.0));
        let mut elementary = |f: fn(&Precise, usize, RoundingMode, &mut Consts) -> Precise| {
            rounded(f(&rounded(x.clone(), WORKING_BITS), WORKING_BITS, ROUGHLY, &mut self.0), KEPT_BITS)
        };
        Self::in_floats(match op {
            Unary::Neg => x.neg(),
            Unary::Abs => x.abs(),
            Unary::Sign if x.is_zero() => zero,
            Unary::Sign => real(if *x < zero { -1.0 } else { 1.0 }),
            Unary::Floor => x.floor(),
            Unary::Power(n) => (1..n).fold(x.clone(), |power, _| multiply(&power, x)),
            Unary::Sqrt if *x >= zero => elementary(|x, bits, mode, _| x.sqrt(bits, mode)),
            // Far below the least float, any positive number will do.
            Unary::Exp if x.abs() > real(2000.0) => (*x < zero).then(|| multiply(&real(1e-300), &real(1e-300)))?,
            Unary::Exp => elementary(Precise::exp),
            Unary::Ln if *x > zero => elementary(Precise::ln),
            Unary::Sin => elementary(Precise::sin),
            Unary::Cos => elementary(Precise::cos),
            Unary::Tan => elementary(Precise::tan),
            Unary::Asin if x.abs() <= one => elementary(Precise::asin),
            Unary::Acos if x.abs() <= one => elementary(Precise::acos),
            Unary::Atan => elementary(Precise::atan),
            Unary::Tanh if x.abs() > real(200.0) => return self.unary(Unary::Sign, x),
            Unary::Tanh => elementary(Precise::tanh),
            Unary::Activation(op) => self.activation(op, x)?,
            Unary::Sqrt | Unary::Ln | Unary::Asin | Unary::Acos => return None,
        })
    }

    fn activation(&mut self, op: Activation, x: &Precise) -> Option<Precise> {
        let (is_negative, one, decay) = (*x < real(0.0), real(1.0), self.unary(Unary::Exp, &x.abs().neg())?);
        let ramp = if is_negative { real(0.0) } else { x.clone() };
        Some(match op {
            Activation::Relu => ramp,
            Activation::Sigmoid => divide(if is_negative { &decay } else { &one }, &add(&one, &decay)),
            Activation::Tanh => self.unary(Unary::Tanh, x)?,
            Activation::Softplus => add(&ramp, &self.unary(Unary::Ln, &add(&one, &decay))?),
            Activation::Elu if is_negative => subtract(&decay, &one),
            Activation::Elu => ramp,
            Activation::Erf if x.abs() > real(9.0) => self.unary(Unary::Sign, x)?,
            // 2/√π · e^−x² · Σ x (2x²)ⁿ / (1 · 3 · … · (2n + 1)), whose terms have one sign.
            Activation::Erf => {
                let (square, pi) = (rounded(multiply(x, x), WORKING_BITS), self.pi());
                let (mut term, mut sum) = (rounded(x.clone(), WORKING_BITS), real(0.0));
                for n in 0..60 + 40 * (0..10).filter(|size| x.abs() > real(f64::from(*size))).count() {
                    sum = sum.add(&term, WORKING_BITS, NEAREST);
                    term = term.mul(&square, WORKING_BITS, NEAREST).div(&real(n as f64 + 1.5), WORKING_BITS, NEAREST);
                }
                let factor = divide(&self.unary(Unary::Exp, &square.neg())?, &self.unary(Unary::Sqrt, &pi)?);
                multiply(&add(&factor, &factor), &sum)
            }
        })
    }

    pub fn binary(&mut self, op: Binary, a: &Precise, b: &Precise) -> Option<Precise> {
        Self::in_floats(match op {
            Binary::Add => add(a, b),
            Binary::Sub => subtract(a, b),
            Binary::Mul => multiply(a, b),
            Binary::Div | Binary::Mod if b.is_zero() => return None,
            Binary::Div => divide(a, b),
            Binary::Mod => subtract(a, &multiply(b, &divide(a, b).floor())),
            Binary::Min => if a < b { a } else { b }.clone(),
            Binary::Max => if a < b { b } else { a }.clone(),
            Binary::Hypot => self.unary(Unary::Sqrt, &add(&multiply(a, a), &multiply(b, b)))?,
            Binary::Pow => self.pow(a, b)?,
            Binary::Atan2 => self.atan2(a, b)?,
        })
    }

    fn pow(&mut self, base: &Precise, exponent: &Precise) -> Option<Precise> {
        let (zero, is_whole) = (real(0.0), |x: &Precise| x.floor() == *x);
        if exponent.is_zero() {
            return Some(real(1.0));
        }
        if base.is_zero() || (*base < zero && !is_whole(exponent)) {
            return (base.is_zero() && *exponent > zero).then_some(zero);
        }
        let logarithm = multiply(exponent, &rounded(base.abs(), WORKING_BITS).ln(WORKING_BITS, ROUGHLY, &mut self.0));
        let size = self.unary(Unary::Exp, &logarithm)?;
        Some(if *base < zero && !is_whole(&divide(exponent, &real(2.0))) { size.neg() } else { size })
    }

    fn atan2(&mut self, y: &Precise, x: &Precise) -> Option<Precise> {
        let half_turn = if *y < real(0.0) { self.pi().neg() } else { self.pi() };
        if x.is_zero() {
            return Some(if y.is_zero() { real(0.0) } else { divide(&half_turn, &real(2.0)) });
        }
        let angle = self.unary(Unary::Atan, &divide(y, x))?;
        Some(if *x < real(0.0) { add(&angle, &half_turn) } else { angle })
    }

    pub fn wrap(&mut self, x: &Precise, lo: &Precise, hi: &Precise) -> Option<Precise> {
        Some(add(lo, &self.binary(Binary::Mod, &subtract(x, lo), &subtract(hi, lo))?))
    }
}
