//! Probabilities as text and pictures.

use std::fmt;

use super::plot::{Axis, Boxes, GuideLine, Line, Marker, Markers, Panel, palette};
use super::text::number;
use crate::analysis::chance::{Probability, Solution};

/// A probability to six significant digits, or as many more as keep it from reading 1.
pub fn chance(value: f64) -> String {
    let rounded = |digits: usize| format!("{value:.digits$e}").parse().unwrap_or(value);
    let shown: f64 = (5..17).map(rounded).find(|shown| *shown < 1.0).unwrap_or(value);
    if shown != 0.0 && shown < 1e-4 { format!("{shown:e}") } else { shown.to_string() }
}

impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(confidence) = self.confidence else {
            // Enough digits to show on which side of the bound it lies.
            let is_near = chance(self.estimate) == chance(self.asked);
            return write!(
                f,
                "probability {}",
                if is_near { self.estimate.to_string() } else { chance(self.estimate) }
            );
        };
        // The interval is rounded outwards, to the digits that its width leaves meaningful.
        let decimals = (1.0 - (self.hi - self.lo).log10().floor()).clamp(2.0, 15.0) as usize;
        let scale = 10f64.powi(decimals as i32);
        let (estimate, lo, hi) = (self.estimate, (self.lo * scale).floor() / scale, (self.hi * scale).ceil() / scale);
        let confidence = (1e12 * confidence).round() / 1e10;
        write!(
            f,
            "probability {estimate:.decimals$} ({lo:.decimals$} to {hi:.decimals$} with {confidence} % confidence)"
        )
    }
}

impl Solution {
    fn outcomes(&self) -> [(&'static str, f64, palette::Color); 4] {
        [
            ("success", self.success, palette::SUCCESS),
            ("failure", self.failure, palette::FAILURE),
            ("never ends", self.running, palette::RUNNING),
            ("diverges", self.diverged, palette::DIVERGED),
        ]
    }

    pub(super) fn outcomes_panel(&self) -> Panel {
        let shown: Vec<_> = self.outcomes().into_iter().filter(|outcome| outcome.1 > 0.0).collect();
        let names = Axis::rows(shown.iter().map(|(name, value, _)| format!("{name}: {}", chance(*value))));
        let bars = shown.iter().enumerate().map(|(row, (_, value, color))| (row, [0.0, *value], *color));
        Panel::new(Axis::new("probability").range(0.0, 1.0), names).title("How runs end").layer(Boxes::rows(bars))
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [(_, success, _), others @ ..] = self.outcomes();
        write!(f, "success {}", chance(success))?;
        self.mean_time.iter().try_for_each(|mean| write!(f, " after {} s on average", number(*mean)))?;
        others
            .iter()
            .filter(|other| other.1 > 0.0)
            .try_for_each(|(name, value, _)| write!(f, ", {name} {}", chance(*value)))
    }
}

fn asked(level: f64) -> GuideLine {
    GuideLine::horizontal(level, palette::FAILURE).label(format!("asked: {level}"))
}

/// The probability of Success by each time: as it was sampled, as it was solved, or both.
pub fn success_by_time(sampled: Option<&[[f64; 2]]>, solution: Option<&Solution>, level: Option<f64>) -> Panel {
    let solved = solution.map(|solution| solution.success_by.as_slice());
    // A long tail would squeeze all else into a corner.
    let bulk = |curve: &[[f64; 2]]| {
        curve.iter().find(|point| point[1] >= 0.9999 * curve[curve.len() - 1][1]).map(|point| point[0])
    };
    let end = 1.08 * sampled.into_iter().chain(solved).filter_map(bulk).fold(0.0, f64::max);
    let end = if end > 0.0 { end } else { 1.0 };
    let line = |curve: &[[f64; 2]], color| {
        let shown = &curve[..curve.partition_point(|point| point[0] <= end)];
        let last = [end, shown.last().map_or(0.0, |last| last[1])];
        Line::new([[0.0, 0.0]].into_iter().chain(shown.iter().copied()).chain([last]), color).step()
    };
    let mean = solution.and_then(|solution| solution.mean_time).filter(|mean| *mean <= end);
    Panel::new(Axis::new("time").unit("s").range(0.0, end), Axis::new("probability").range(-0.02, 1.02))
        .title("Success by each time")
        .layers(sampled.map(|curve| line(curve, palette::SUCCESS).width(3.0).label("sampled")))
        .layers(solved.map(|curve| line(curve, palette::INK).label("solved")))
        .layers(mean.map(|mean| GuideLine::vertical(mean, palette::MUTED).label(format!("mean: {} s", number(mean)))))
        .layers(level.map(asked))
}

impl Probability {
    /// How the interval narrowed as runs were added, or the solved value beside the one that is asked for.
    pub(super) fn panel(&self) -> Panel {
        let (lo, hi) =
            (self.history.iter()).fold((self.asked, self.asked), |(lo, hi), at| (lo.min(at[1]), hi.max(at[3])));
        let up = Axis::new("probability that the claim holds");
        if self.history.is_empty() {
            let bar = ([-0.25, 0.25], [0.0, self.estimate], palette::SUCCESS);
            let panel = Panel::new(Axis::named("", [chance(self.estimate)]), up.range(0.0, 1.02));
            return panel.title("The claim").layer(Boxes::new([bar])).layer(asked(self.asked));
        }
        let place = |runs: f64| runs.log10();
        let [first, last] = [0, self.history.len() - 1].map(|at| place(self.history[at][0]));
        let ticks = (first.floor() as u32..=last.ceil() as u32)
            .map(|power| (f64::from(power), super::text::count(10u64.pow(power))));
        let across = Axis::new("runs").range(first.floor(), last.floor() + 1.0).ticks(ticks);
        let bars = self
            .history
            .iter()
            .map(|at| Line::new([[place(at[0]), at[1]], [place(at[0]), at[3]]], palette::SUCCESS).width(2.0));
        let dots = Markers::new(Marker::Dot, self.history.iter().map(|at| [place(at[0]), at[2]]), palette::INK);
        Panel::new(across, up.range(lo - 0.1 * (hi - lo), hi + 0.1 * (hi - lo)))
            .title("The interval as runs were added")
            .layers(bars)
            .layer(dots.label("estimate"))
            .layer(asked(self.asked))
    }
}
