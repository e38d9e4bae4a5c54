//! Sets of states, as a flow carries them from tick to tick.
//!
//! Every choice here is sound whichever way it goes, but stored proofs rest on how it does go: none may change.

use smallvec::SmallVec;

use crate::eval::enclose::{Decision, Enclosure, Forms, sum_above};
use crate::kernel::{Bounds, Mode, hull};

/// The states of one mode that lie both in a box and in a zonotope, `centre + generators · ε`.
#[derive(Clone, Debug)]
pub struct Piece {
    pub mode: Mode,
    pub bounds: Bounds,
    pub centre: SmallVec<[f64; 2]>,
    /// One row of [`Piece::symbols`] coefficients for each continuous variable.
    pub generators: SmallVec<[f64; 16]>,
    /// What is known to hold of every state in the piece, beyond its shape.
    pub decisions: SmallVec<[Decision; 4]>,
    /// The way that the piece came through its last tick.
    pub route: u64,
}

impl Piece {
    /// The number of generators for so many continuous variables.
    pub fn symbols(axes: usize) -> usize {
        axes * if axes <= 16 { 4 } else { 2 }
    }

    pub fn of_box(mode: Mode, bounds: Bounds) -> Self {
        let symbols = Self::symbols(bounds.len());
        let mut generators = SmallVec::from_elem(0.0, bounds.len() * symbols);
        let mut centre = SmallVec::new();
        for (axis, range) in bounds.iter().enumerate() {
            let value = Enclosure::of(*range);
            centre.push(value.centre);
            generators[axis * symbols + axis] = value.error;
        }
        Self { mode, bounds, centre, generators, decisions: SmallVec::new(), route: 0 }
    }

    /// The piece that holds these values, one for each axis. Their errors become generators; to make
    /// room, the generators that lose least by it are replaced by their bounding box
    /// (Girard, "Reachability of uncertain linear systems using zonotopes", 2005).
    pub fn of_values(mode: Mode, values: &[Enclosure], forms: &Forms, scales: &[f64]) -> Self {
        let mut piece = Self::of_box(mode, Bounds::new());
        let mut errors: SmallVec<[f64; 8]> = SmallVec::new();
        for value in values {
            let row = forms.coefficients(value);
            // A form much wider than its interval has been cut down to a part that it no longer describes.
            let is_loose = row.iter().map(|each| each.abs()).sum::<f64>() + value.error > 2.0 * value.range.width();
            let value = if is_loose { Enclosure::of(value.range) } else { *value };
            piece.bounds.push(value.range);
            piece.centre.push(value.centre);
            let (own, of_disturbances) = forms.coefficients(&value).split_at(Self::symbols(values.len()));
            piece.generators.extend_from_slice(own);
            let widened = || sum_above(of_disturbances.iter().copied().chain([value.error]));
            errors.push(if of_disturbances.is_empty() { value.error } else { widened() });
        }
        piece.absorb(&errors, scales);
        piece
    }

    /// Widens the zonotope by an error along each axis.
    fn absorb(&mut self, errors: &[f64], scales: &[f64]) {
        let symbols = Self::symbols(errors.len());
        let mut losses: SmallVec<[_; 16]> =
            (0..symbols).map(|symbol| (self.loss(symbol, symbols, scales), symbol)).collect();
        losses.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let boxed = &losses[..errors.len()];
        for (axis, row) in self.generators.chunks_exact_mut(symbols.max(1)).enumerate() {
            let radius =
                sum_above(boxed.iter().map(|(_, symbol)| std::mem::take(&mut row[*symbol])).chain([errors[axis]]));
            row[boxed[axis].1] = radius;
        }
    }

    /// How much wider than a generator its bounding box is.
    fn loss(&self, symbol: usize, symbols: usize, scales: &[f64]) -> f64 {
        let entries =
            self.generators[symbol..].iter().step_by(symbols).zip(scales).map(|(entry, scale)| entry.abs() / scale);
        let (sum, most) =
            entries.fold((0.0, 0.0), |(sum, most), entry| (sum + entry, if entry > most { entry } else { most }));
        sum - most
    }

    /// A box that holds this piece and another of the same mode.
    fn joined(&self, other: &Self) -> Self {
        let decisions = self.decisions.iter().filter(|decision| other.decisions.contains(decision)).copied().collect();
        Self { decisions, route: self.route, ..Self::of_box(self.mode.clone(), hull(&self.bounds, &other.bounds)) }
    }
}

/// Joins pieces of one mode that came by the same route: those that overlap well, and the nearest while there are many.
pub fn merge(pieces: &mut Vec<Piece>, scales: &[f64]) {
    const FEW: usize = 4;
    const MANY: usize = 6;
    let girth = |a: &Piece, b: &Piece| {
        let widths = a.bounds.iter().zip(&b.bounds).map(|(a, b)| a.hi.max(b.hi) - a.lo.min(b.lo));
        widths.zip(scales).map(|(width, scale)| width / scale).sum::<f64>()
    };
    while pieces.len() > FEW {
        let mut best: Option<(f64, usize, usize)> = None;
        for (second, b) in pieces.iter().enumerate() {
            for (first, a) in
                pieces[..second].iter().enumerate().filter(|(_, a)| a.route == b.route && a.mode == b.mode)
            {
                let larger = girth(a, a).max(girth(b, b));
                let growth = girth(a, b) - larger;
                let is_due = pieces.len() > MANY || growth <= 0.5 * larger;
                if is_due && best.is_none_or(|best| growth < best.0) {
                    best = Some((growth, first, second));
                }
            }
        }
        let Some((_, first, second)) = best else { return };
        let absorbed = pieces.swap_remove(second);
        pieces[first] = pieces[first].joined(&absorbed);
    }
}
