//! Traces the error of an enclosure back to the cuts and splits that would lessen it.

use crate::kernel::invariant::{Enclosures, Taylor, Term, TermId, Terms};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    Cut(usize),
    Split(TermId),
}

/// How much error each remedy is aimed at.
#[derive(Default)]
pub struct Blame(pub Vec<(Remedy, f64)>);

/// The term of the first comparison in a formula that goes both ways in the box.
pub fn open_comparison(terms: &Terms, enclosures: &mut Enclosures, formula: TermId) -> Option<TermId> {
    enclosures.truth(terms, formula).is_none().then_some(())?;
    match terms.term(formula) {
        Term::Negative(term) => Some(*term),
        other => other.operands().into_iter().find_map(|operand| open_comparison(terms, enclosures, operand)),
    }
}

impl Blame {
    fn add(&mut self, remedy: Remedy, amount: f64) {
        match self.0.iter_mut().find(|each| each.0 == remedy) {
            Some(each) => each.1 += amount,
            None if amount > 0.0 => self.0.push((remedy, amount)),
            None => {}
        }
    }

    /// The blame for a weighted sum of terms. One that may be unbounded counts as having an error of 1.
    pub fn of(terms: &Terms, enclosures: &mut Enclosures, sum: &[(f64, TermId)]) -> Self {
        let (mut blame, mut owed) = (Self::default(), vec![0.0; enclosures.known.len()]);
        for (weight, id) in sum {
            if let Some((at, _, enclosed)) = enclosures.known.get_full(id) {
                owed[at] += weight.abs() * enclosed.model.as_ref().map_or(1.0, |model| model.error);
            }
        }
        // A linear program takes no account of how the quadratic terms hang together.
        let parts = sum.iter().map(|(weight, id)| (crate::expr::Interval::point(*weight), *id));
        if let Some(model) = enclosures.combined(crate::expr::Interval::ZERO, parts) {
            for (j, row) in model.rows().enumerate() {
                for (i, coefficient) in row[1..].iter().enumerate() {
                    let share = coefficient.abs() * if i == j { 0.25 } else { 0.5 };
                    [i, j].into_iter().for_each(|symbol| blame.add(Remedy::Cut(enclosures.symbols[symbol]), share));
                }
            }
        }
        for at in (0..owed.len()).rev() {
            let (id, amount) = (*enclosures.known.get_index(at).expect("it is within the length").0, owed[at]);
            if amount > 0.0 {
                for (operand, share) in blame.pass_on(terms, enclosures, id, amount) {
                    enclosures.known.get_index_of(&operand).into_iter().for_each(|at| owed[at] += share);
                }
            }
        }
        blame
    }

    /// Takes the part of a term's error that arises in the term itself, and returns the parts of its operands.
    fn pass_on(&mut self, terms: &Terms, enclosures: &mut Enclosures, id: TermId, amount: f64) -> Vec<(TermId, f64)> {
        if let Some(side) = enclosures.side(terms, id) {
            return vec![(side, amount)];
        }
        let split = match *terms.term(id) {
            _ if terms.facts(id).reads == 0 => return Vec::new(),
            Term::Variable(index) => {
                // With a symbol, a variable has no error.
                self.add(Remedy::Cut(index), amount);
                return Vec::new();
            }
            Term::Max { lead, .. } => Some(lead),
            Term::If(condition, ..) => open_comparison(terms, enclosures, condition),
            _ => None,
        };
        let enclosures = &*enclosures;
        let range = |id: TermId| enclosures.known[&id].range;
        let gains: Vec<(TermId, f64)> = match *terms.term(id) {
            Term::Sum(ref sum) => {
                sum.parts.iter().zip(&terms.facts(id).numbers[1..]).map(|(part, by)| (part.0, by.magnitude())).collect()
            }
            Term::Product(a, b) => vec![(a, range(b).magnitude()), (b, range(a).magnitude())],
            Term::Max { a, b, .. } | Term::If(_, a, b) => vec![(a, 0.5), (b, 0.5)],
            ref other => {
                let operands = other.operands();
                let width: f64 = operands.iter().map(|operand| range(*operand).width()).sum();
                operands.into_iter().map(|operand| (operand, range(id).width() / width)).collect()
            }
        };
        let unbounded: Vec<TermId> =
            gains.iter().map(|gain| gain.0).filter(|id| enclosures.model(*id).is_none()).collect();
        if !unbounded.is_empty() {
            // A clamp bounds what it is given. Its cases come first, and within each the variables.
            let own = if split.is_none() {
                0.0
            } else if enclosures.model(id).is_some() {
                amount
            } else {
                amount / 2.0
            };
            split.into_iter().for_each(|term| self.add(Remedy::Split(term), own));
            return unbounded.iter().map(|operand| (*operand, (amount - own) / unbounded.len() as f64)).collect();
        }
        let models = || gains.iter().filter_map(|(operand, gain)| Some((*operand, *gain, enclosures.model(*operand)?)));
        let error = enclosures.model(id).map(|model| model.error);
        let carried =
            |gain: f64, model: &Taylor| Some(gain * model.error).filter(|each| each.is_finite() && error.is_some());
        let mut shares: Vec<(TermId, f64)> =
            models().map(|(id, gain, model)| (id, carried(gain, model).unwrap_or(0.0))).collect();
        let all_carried: f64 = shares.iter().map(|share| share.1).sum();
        let own = (error.unwrap_or(1.0) - all_carried).max(0.0);
        let scale = amount / (all_carried + own);
        if !scale.is_finite() {
            return Vec::new();
        }
        shares.iter_mut().for_each(|share| share.1 *= scale);
        if let Some(term) = split {
            self.add(Remedy::Split(term), own * scale);
        } else if !matches!(terms.term(id), Term::Sum(_)) {
            // Curvature acts on all of each operand's spread. That of a product's factors counts alike.
            let spread =
                |model: &Taylor| model.error + model.coefficients[1..].iter().map(|each| each.abs()).sum::<f64>();
            let varying =
                || models().enumerate().filter(|(_, (id, ..))| terms.facts(*id).reads != 0 && !range(*id).is_point());
            let (count, all) = (varying().count() as f64, varying().map(|(_, each)| spread(each.2)).sum::<f64>());
            for (at, (_, _, model)) in varying() {
                let is_product = matches!(terms.term(id), Term::Product(..));
                let scale = own * scale / if is_product { count * spread(model) } else { all };
                shares[at].1 += scale * model.error;
                for (row, variable) in model.rows().zip(&enclosures.symbols) {
                    self.add(Remedy::Cut(*variable), scale * row.iter().map(|each| each.abs()).sum::<f64>());
                }
            }
        }
        shares
    }
}
