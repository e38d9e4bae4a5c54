//! Draws: the steps at which a program may go on in several ways, such as the answer of a free leaf.
//!
//! A disturbance has one value in a tick, but a tick can pass a draw many times. A proof follows every
//! option. A single run takes the options from its [`Draws`].

use std::sync::Arc;

use crate::expr::{ExprId, Slot};

/// Gives a slot any one of some constants.
#[derive(Clone, Debug)]
pub struct Draw {
    /// Which of the program's draws this is. Whoever builds the program says what each means.
    pub site: usize,
    pub slot: Slot,
    /// The options. The first is the nominal one.
    pub values: Vec<ExprId>,
    /// Whether it decides if a loop without fuel goes round again. The first option leaves that loop.
    pub steers_loop: bool,
    /// Of two options that are not equally likely, the probability of the first.
    pub chance: Option<f64>,
}

/// The finaliser of SplitMix64.
#[inline(always)]
pub fn mix(x: u64) -> u64 {
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Random options for one tick of one run. The default always gives the first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dice {
    #[default]
    Nominal,
    /// Each draw is new.
    Fresh(u64),
    /// Each site has one option, which it gives every time.
    Steady(u64),
}

impl Dice {
    /// The option of a draw that comes after `earlier` others in its tick.
    pub fn option(self, draw: &Draw, earlier: u64) -> usize {
        let (key, round) = match self {
            Self::Nominal => return 0,
            Self::Steady(key) if !draw.steers_loop => (key, 0),
            Self::Steady(key) | Self::Fresh(key) => (key, earlier),
        };
        let random = mix(mix(mix(key).wrapping_add(draw.site as u64)).wrapping_add(round));
        if let (Self::Fresh(_), Some(chance)) = (self, draw.chance) {
            return usize::from((random >> 11) as f64 / (1u64 << 53) as f64 >= chance);
        }
        (((random >> 32) * draw.values.len() as u64) >> 32) as usize
    }
}

/// The options that one run takes in one tick.
#[derive(Clone, Debug, PartialEq)]
pub enum Draws {
    Rolled(Dice),
    /// For each site, the options of its draws in turn. The last one goes on, unless it would keep a loop going.
    Listed(Arc<Vec<Vec<usize>>>),
}

impl Default for Draws {
    fn default() -> Self {
        Self::Rolled(Dice::Nominal)
    }
}

/// How many draws a tick has made so far.
#[derive(Clone, Debug, Default)]
pub struct DrawCounts {
    all: u64,
    by_site: Vec<usize>,
}

impl Draws {
    /// What is listed for a site.
    pub fn listed(&self, site: usize) -> &[usize] {
        if let Self::Listed(sites) = self { sites.get(site).map_or(&[], Vec::as_slice) } else { &[] }
    }

    /// The option of the next draw, which is counted.
    pub fn next(&self, draw: &Draw, counts: &mut DrawCounts) -> usize {
        counts.all += 1;
        match self {
            Self::Rolled(dice) => dice.option(draw, counts.all - 1),
            Self::Listed(sites) => {
                let Some(listed) = sites.get(draw.site) else { return 0 };
                counts.by_site.resize(sites.len(), 0);
                counts.by_site[draw.site] += 1;
                let option = listed.get(counts.by_site[draw.site] - 1).or(listed.last().filter(|_| !draw.steers_loop));
                option.copied().unwrap_or(0)
            }
        }
    }
}

/// A mark or a draw that a run has passed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passed {
    Mark(usize),
    Draw { site: usize, option: usize },
}
