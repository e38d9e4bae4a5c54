//! What an axis shows: its label, its range and its ticks.

/// Keeps differences of coordinates finite.
const LARGEST: f64 = 1e300;

/// One axis of a panel. Without a range it fits the panel's data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Axis {
    pub(super) label: String,
    pub(super) range: Option<[f64; 2]>,
    pub(super) named_ticks: Option<Vec<(f64, String)>>,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    /// Categories or discrete values, at 0, 1, 2, … and each one wide.
    pub fn named(label: impl Into<String>, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let ticks: Vec<(f64, String)> =
            names.into_iter().enumerate().map(|(i, name)| (i as f64, name.into())).collect();
        Self::new(label).range(-0.5, ticks.len() as f64 - 0.5).ticks(ticks)
    }

    /// The rows of a timeline: like [`Axis::named`], but with the first name at the top.
    pub fn rows(names: impl IntoIterator<Item: Into<String>>) -> Self {
        let axis = Self::named("", names);
        Self { range: axis.range.map(|[lo, hi]| [hi, lo]), ..axis }
    }

    /// Adds a unit to the label, unless it is empty.
    pub fn unit(mut self, unit: &str) -> Self {
        if !unit.is_empty() {
            self.label = format!("{} ({unit})", self.label);
        }
        self
    }

    /// The values at the left and right, or bottom and top. Ignored unless both are finite.
    pub fn range(mut self, from: f64, to: f64) -> Self {
        self.range = (from.is_finite() && to.is_finite()).then_some([from, to]);
        self
    }

    /// Replaces the round-number ticks.
    pub fn ticks(mut self, ticks: impl IntoIterator<Item = (f64, String)>) -> Self {
        self.named_ticks = Some(ticks.into_iter().collect());
        self
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    /// The names of its ticks, unless those are numbers.
    pub fn names(&self) -> Vec<String> {
        self.named_ticks.iter().flatten().map(|(_, name)| name.clone()).collect()
    }

    /// The ticks inside a drawable `range`: the named ones, else about `wanted` round numbers.
    pub(super) fn ticks_in(&self, [from, to]: [f64; 2], wanted: f64) -> Vec<(f64, String)> {
        let (lo, hi) = (from.min(to), from.max(to));
        match &self.named_ticks {
            Some(ticks) => ticks.iter().filter(|(at, _)| (lo..=hi).contains(at)).cloned().collect(),
            None => round_ticks(lo, hi, wanted),
        }
    }
}

/// The nearest range that is finite and wide enough to divide into ticks.
pub(super) fn drawable_range(range: [f64; 2]) -> [f64; 2] {
    let [from, to] = match range.map(f64::is_finite) {
        [true, true] => range,
        [true, false] => [range[0]; 2],
        [false, true] => [range[1]; 2],
        [false, false] => [0.0, 1.0],
    }
    .map(|end| end.clamp(-LARGEST, LARGEST));
    let magnitude = from.abs().max(to.abs());
    if magnitude < 1e-280 {
        [-1.0, 1.0]
    } else if (to - from).abs() < magnitude * 1e-12 {
        [from - magnitude / 10.0, from + magnitude / 10.0]
    } else {
        [from, to]
    }
}

/// Multiples of 1, 2 or 5 times a power of ten, with just the digits that tell them apart.
fn round_ticks(lo: f64, hi: f64, wanted: f64) -> Vec<(f64, String)> {
    let rough = (hi - lo) / wanted.max(3.0);
    let exponent = rough.log10().floor() as i32;
    let (digit, exponent) = match rough / 10f64.powi(exponent) {
        ..1.5 => (1.0, exponent),
        ..3.2 => (2.0, exponent),
        ..7.0 => (5.0, exponent),
        _ => (1.0, exponent + 1),
    };
    let step = digit * 10f64.powi(exponent);
    let scientific = !(1e-3..1e6).contains(&lo.abs().max(hi.abs()));
    let label = |value: f64| {
        if value == 0.0 {
            "0".to_owned()
        } else if scientific {
            let leading = (value.abs().log10() + 1e-13).floor() as i32;
            format!("{value:.*e}", (leading - exponent).max(0) as usize)
        } else {
            format!("{value:.*}", (-exponent).max(0) as usize)
        }
    };
    // The slack keeps a tick that rounding would push just outside the range.
    let (first, last) = ((lo / step - 1e-9).ceil() as i64, (hi / step + 1e-9).floor() as i64);
    (first..=last).map(|i| i as f64 * step).map(|at| (at, label(at).replace('-', "−"))).collect()
}

/// The interval that some data covers, ignoring what is not finite.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DataRange {
    all: Option<[f64; 2]>,
    edges: Option<[f64; 2]>,
}

impl DataRange {
    pub fn include(&mut self, value: f64) {
        widen(&mut self.all, value);
    }

    /// Includes a value that needs no margin beyond it, such as the foot of a bar.
    pub fn include_edge(&mut self, value: f64) {
        widen(&mut self.all, value);
        widen(&mut self.edges, value);
    }

    /// A drawable range with `margin` of its width to spare at each end that is not an edge.
    pub fn padded(self, margin: f64) -> [f64; 2] {
        let [lo, hi] = drawable_range(self.all.unwrap_or([0.0, 1.0]));
        let spare = |end: f64| {
            if self.edges.is_some_and(|edges| edges.contains(&end)) { 0.0 } else { (hi - lo) * margin }
        };
        [lo - spare(lo), hi + spare(hi)]
    }
}

fn widen(interval: &mut Option<[f64; 2]>, value: f64) {
    if value.is_finite() {
        let [lo, hi] = interval.unwrap_or([value; 2]);
        *interval = Some([lo.min(value), hi.max(value)]);
    }
}
