//! Fits the figures of a decrease to the ticks that have been seen.

use super::setting::GuessSetting;
use super::text::{rounded, roundest};
use super::trial::Rebuttal;
use crate::expr::ExprId;
use crate::kernel::invariant::{ConjectureFlaw, Decrease};

pub struct Descent {
    text: String,
    function: ExprId,
    /// V before and after ticks after which a run went on.
    steps: Vec<[f64; 2]>,
    highest: f64,
    /// Where a goal must stay, the least V that has been seen outside it.
    outside: Option<f64>,
    /// How far the bounds on V lie beyond the values that have been seen.
    pads: [f64; 2],
}

impl Descent {
    pub fn new(setting: &mut GuessSetting, text: &str) -> Option<Self> {
        let function = setting.parse(text, false)?;
        let runs = setting.runs();
        let values = setting.values(&[function], runs.steps().flatten());
        let steps = values.chunks(2).map(|step| [step[0][0], step[1][0]]).collect();
        let highest = setting.values(&[function], &runs.starts).concat().into_iter().fold(f64::NEG_INFINITY, f64::max);
        let outside = setting.obligation.goal.filter(|_| setting.obligation.stays).map(|goal| {
            let states = runs.states().filter(|_| setting.variables_of(goal).is_some());
            let outside = setting.values(&[goal, function], states).into_iter().filter(|values| values[0] == 0.0);
            outside.map(|values| values[1]).fold(highest, f64::min)
        });
        Some(Self { text: text.to_owned(), function, steps, highest, outside, pads: [1.0; 2] })
    }

    /// Where a goal must stay, a level of V a little below all that has been seen outside it.
    fn resting_level(&self) -> Option<f64> {
        let outside = self.outside?;
        let depth = outside - self.steps.iter().flatten().fold(outside, |least, value| least.min(*value));
        let below = 0.1 * if depth > 0.0 { depth } else { outside.abs() };
        Some(roundest(outside - below, 0.5 * below))
    }

    /// The ticks in which V fell, or came to rest.
    fn good_steps(&self) -> impl Iterator<Item = [f64; 2]> {
        let level = self.resting_level().unwrap_or(f64::NEG_INFINITY);
        self.steps.iter().copied().filter(move |[before, after]| after < before || *after < level)
    }

    pub fn is_plausible(&self) -> bool {
        self.good_steps().count() == self.steps.len()
    }

    /// Forgets the ticks in which V did not fall, so that the trial finds a state that shows it.
    pub fn forgiving(self) -> Self {
        Self { steps: self.good_steps().collect(), ..self }
    }

    /// Returns whether other figures may do. If not, V does not fall from that state.
    pub fn learn(&mut self, setting: &GuessSetting, rebuttal: &Rebuttal) -> bool {
        let [before, after] = [&rebuttal.state, &rebuttal.next].map(|state| setting.value(self.function, state));
        let falls = before - after > 1e-9 * (before.abs() + after.abs()).max(1e-3 * self.highest.abs());
        match rebuttal.flaw {
            ConjectureFlaw::StartsAbove => {
                (self.highest, self.pads[1]) = (self.highest.max(before), 1.5 * self.pads[1])
            }
            ConjectureFlaw::Strays => {
                (self.outside, self.pads[0]) = (Some(before), 1.3 * self.pads[0]);
                return self.pads[0] < 1e5;
            }
            _ if !falls => return false,
            ConjectureFlaw::GoesOnBelow => self.pads[0] *= 3.0,
            _ => {}
        }
        self.steps.extend((rebuttal.flaw != ConjectureFlaw::StartsAbove).then_some([before, after]));
        self.pads.iter().all(|pad| *pad < 1e5) && self.highest.is_finite()
    }

    /// Figures that ask for a share of the decrease that was seen: half, or more where the deadline needs it.
    pub fn figures(&self, deadline: Option<u64>) -> Option<Decrease> {
        let highest = self.steps.iter().map(|step| step[0]).fold(self.highest, f64::max);
        let lowest = self.steps.iter().map(|step| step[0]).fold(highest, f64::min);
        let height = Some(highest - lowest).filter(|height| *height > 0.0).unwrap_or(highest.abs().max(1e-3));
        let slowest = self.steps.iter().map(|[before, after]| before - after).fold(height, f64::min);
        let below = self.pads[0] * (0.1 * lowest.abs()).min(0.01 * height).max(slowest.min(0.01 * height));
        let above = self.pads[1] * 0.01 * height;
        let (least, most) = (roundest(lowest - below, 0.5 * below), roundest(highest + above, 0.5 * above));
        let least = self.resting_level().unwrap_or(least).min(most);
        let staying = || {
            self.steps
                .iter()
                .filter(|step| step[1] >= least && step[0] > step[1])
                .map(|step| (step[0] - least, step[0] - step[1]))
        };
        let fastest = staying().map(|(height, fall)| fall / height).fold(1.0, f64::min);
        let with = |share: f64, rate: f64| {
            let step = staying().map(|(height, fall)| fall - rate * height).fold(most - least, f64::min);
            let (factor, step) = (roundest(1.0 - share * rate, 0.005 * rate), rounded(share * step, 3));
            let decrease = Decrease { function: self.text.clone(), least, most, factor, step };
            Some((decrease.ticks()?, decrease))
        };
        let best = |share: f64| {
            let rates = [0.0, 0.5, 0.8, 0.95]
                .into_iter()
                .map(|part| part * fastest)
                .filter(|rate| *rate == 0.0 || *rate > 1e-5);
            rates.filter_map(|rate| with(share, rate)).min_by_key(|each| each.0)
        };
        let mut all = [0.5, 0.7, 0.85, 0.95, 0.99].into_iter().filter_map(best);
        all.find(|each| deadline.is_none_or(|deadline| each.0 <= deadline)).map(|each| each.1)
    }
}
