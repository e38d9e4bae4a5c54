//! Seconds and ticks.

use crate::error::{Error, Result};
use crate::limits;

/// Converts between seconds and ticks, forgiving float error: 0.3 s is 3 ticks of 0.1 s.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub dt: f64,
}

impl Clock {
    /// More ticks than any run reaches, yet few enough to count exactly in a float.
    const LONGEST: f64 = 1e15;

    /// `seconds / dt`, snapped to a whole number that it is within rounding error of.
    pub fn ticks(self, seconds: f64) -> f64 {
        let ticks = (seconds / self.dt).clamp(-Self::LONGEST, Self::LONGEST);
        if (ticks - ticks.round()).abs() <= 1e-13 * ticks.abs() { ticks.round() } else { ticks }
    }

    pub fn ticks_down(self, seconds: f64) -> u64 {
        self.ticks(seconds).floor() as u64
    }

    pub fn ticks_up(self, seconds: f64) -> u64 {
        self.ticks(seconds).ceil() as u64
    }

    /// `ticks * dt`, without the noise in the last digit: 3 ticks of 0.1 s are 0.3 s.
    pub fn seconds(self, ticks: u64) -> f64 {
        let seconds = ticks as f64 * self.dt;
        format!("{seconds:.14e}").parse().unwrap_or(seconds)
    }

    pub fn horizon(self, seconds: f64) -> Result<u64> {
        if seconds.is_nan() || seconds < 0.0 {
            return Err(Error::new(format!("the horizon must be 0 seconds or more, not {seconds}")));
        }
        let ticks = self.ticks_down(seconds);
        if ticks > limits::TICKS {
            return Err(Error::new(format!("the horizon is more than {} ticks, which is the limit", limits::TICKS)));
        }
        Ok(ticks)
    }
}
