//! Colours that colour-blind readers can tell apart.
//!
//! The values are from Okabe and Ito, Paul Tol's schemes, viridis and ColorBrewer's RdBu.

/// Red, green, blue and opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Color(pub [u8; 4]);

// Blue against vermilion, since green against red is the pair most often confused.
pub(crate) const SUCCESS: Color = Color::hex(0x0072B2);
pub(crate) const FAILURE: Color = Color::hex(0xD55E00);
pub(crate) const RUNNING: Color = Color::hex(0xF0E442);
pub(crate) const DIVERGED: Color = Color::hex(0x3B2A40);

pub(crate) const INK: Color = Color::hex(0x1A1A1A);
pub(crate) const MUTED: Color = Color::hex(0x5F5F5F);
pub(crate) const FAINT: Color = Color::hex(0xE6E6E6);
pub(crate) const WHITE: Color = Color::hex(0xFFFFFF);
pub(crate) const CLEAR: Color = Color([0; 4]);

const CATEGORIES: [u32; 12] = [
    0x56B4E9, 0xE69F00, 0x009E73, 0xCC79A7, 0x0072B2, 0xD55E00, 0xF0E442, 0x332288, 0x999933, 0x882255, 0x44AA99,
    0x999999,
];
const SEQUENTIAL: [u32; 9] = [0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725];
const DIVERGING: [u32; 9] = [0xB2182B, 0xD6604D, 0xF4A582, 0xFDDBC7, 0xF7F7F7, 0xD1E5F0, 0x92C5DE, 0x4393C3, 0x2166AC];

impl Color {
    /// The opaque colour `0xRRGGBB`.
    pub const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue, 255])
    }

    /// Multiplies the opacity by `share`.
    pub fn opacity(mut self, share: f64) -> Self {
        self.0[3] = (f64::from(self.0[3]) * share).round() as u8;
        self
    }

    /// The colour `share` of the way to `other`.
    pub fn mix(self, other: Self, share: f64) -> Self {
        Self(std::array::from_fn(|i| {
            let (from, to) = (f64::from(self.0[i]), f64::from(other.0[i]));
            (from + (to - from) * share + 0.5) as u8
        }))
    }

    /// The opaque colour that this one looks like on the page.
    pub(super) fn on_white(self) -> Self {
        let [red, green, blue, alpha] = self.0;
        WHITE.mix(Self([red, green, blue, 255]), f64::from(alpha) / 255.0)
    }
}

/// The colour of the `index`th leaf or series: twelve hues, then five more shades of each.
pub(crate) fn category(index: usize) -> Color {
    const SHADES: [(Color, f64); 6] =
        [(WHITE, 0.0), (WHITE, 0.5), (INK, 0.4), (WHITE, 0.25), (INK, 0.62), (WHITE, 0.72)];
    let (towards, share) = SHADES[index / CATEGORIES.len() % SHADES.len()];
    Color::hex(CATEGORIES[index % CATEGORIES.len()]).mix(towards, share)
}

/// The colour of the `index`th of several paths in one plane. They are dark, to show on any set or band.
pub(crate) fn path(index: usize) -> Color {
    const PATHS: [u32; 6] = [0x332288, 0xAA3377, 0x117733, 0x8C510A, 0x0077BB, 0x555555];
    Color::hex(PATHS[index % PATHS.len()])
}

/// A map from numbers to colours, with the label of its colour bar.
#[derive(Clone, Debug)]
pub(crate) struct ColorScale {
    pub(super) label: String,
    pub(super) range: [f64; 2],
    /// The value that has the middle colour.
    middle: f64,
    stops: &'static [u32],
}

impl ColorScale {
    /// From dark at `lo` to light at `hi`.
    pub fn sequential(label: impl Into<String>, lo: f64, hi: f64) -> Self {
        let range = super::axis::drawable_range([lo.min(hi), hi.max(lo)]);
        Self { label: label.into(), range, middle: range[0].midpoint(range[1]), stops: &SEQUENTIAL }
    }

    /// For values from `lo` to `hi`, such as times or shares. If they are all the same, the scale begins at 0.
    pub fn fitted(label: impl Into<String>, [lo, hi]: [f64; 2]) -> Self {
        if lo < hi {
            Self::sequential(label, lo, hi)
        } else {
            Self::sequential(label, 0.0, if hi > 0.0 { hi } else { 1.0 })
        }
    }

    /// For margins from `lo` to `hi`. If some are negative, it is white at 0, and each side takes all of its colours.
    pub fn of_margins(label: impl Into<String>, [lo, hi]: [f64; 2]) -> Self {
        if lo >= 0.0 {
            return Self::fitted(label, [lo, hi]);
        }
        Self { middle: 0.0, stops: &DIVERGING, ..Self::sequential(label, lo, hi.max(0.0)) }
    }

    /// Red at `-limit`, white at zero and blue at `limit`.
    pub fn diverging(label: impl Into<String>, limit: f64) -> Self {
        Self { stops: &DIVERGING, ..Self::sequential(label, -limit, limit) }
    }

    /// Values beyond the range take the colour of its end. NaN is transparent.
    pub fn color(&self, value: f64) -> Color {
        // Few enough that an image, transparency included, fits a one-byte palette.
        const STEPS: f64 = 254.0;
        if value.is_nan() {
            return CLEAR;
        }
        let [lo, hi] = self.range;
        let half = if value < self.middle { self.middle - lo } else { hi - self.middle };
        let from_middle = ((value - self.middle) / half.max(f64::MIN_POSITIVE)).clamp(-1.0, 1.0);
        let step = (0.5 * (1.0 + from_middle) * STEPS + 0.5) as u8;
        let position = f64::from(step) / STEPS * (self.stops.len() - 1) as f64;
        let below = (position as usize).min(self.stops.len() - 2);
        Color::hex(self.stops[below]).mix(Color::hex(self.stops[below + 1]), position - below as f64)
    }
}
