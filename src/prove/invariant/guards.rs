//! Reads the comparisons of a tree's guards, as numbers that are positive on one side.

use indexmap::{IndexMap, IndexSet};

use super::setting::GuessSetting;
use super::text::{self, Tightness};
use crate::expr::{Binary, ExprId, Graph, Node, Unary};

const MOST_GUARDS: usize = 64;

/// An expression as multiples of terms, and a constant.
#[derive(Clone, Debug, Default)]
pub struct Multiples {
    pub terms: IndexMap<ExprId, f64>,
    pub constant: f64,
}

impl Multiples {
    /// Terms that are `whole` are not taken apart.
    pub fn add(&mut self, graph: &Graph, id: ExprId, weight: f64, whole: &dyn Fn(ExprId) -> bool) {
        let mut waiting = vec![(id, weight)];
        for _ in 0..1000 {
            let Some((id, weight)) = waiting.pop() else { break };
            match graph.node(id) {
                _ if let Some(value) = graph.value(id) => self.constant += weight * value,
                _ if whole(id) => *self.terms.entry(id).or_default() += weight,
                Node::Unary(Unary::Neg, a) => waiting.push((a, -weight)),
                Node::Binary(Binary::Add, a, b) => waiting.extend([(b, weight), (a, weight)]),
                Node::Binary(Binary::Sub, a, b) => waiting.extend([(b, -weight), (a, weight)]),
                Node::Binary(Binary::Mul, a, b) if let Some(factor) = graph.value(a) => {
                    waiting.push((b, weight * factor))
                }
                Node::Binary(Binary::Mul, a, b) if let Some(factor) = graph.value(b) => {
                    waiting.push((a, weight * factor))
                }
                Node::Binary(Binary::Div, a, b) if let Some(divisor) = graph.value(b) => {
                    waiting.push((a, weight / divisor))
                }
                _ => *self.terms.entry(id).or_default() += weight,
            }
        }
        waiting.into_iter().for_each(|(id, weight)| *self.terms.entry(id).or_default() += weight);
        self.terms.retain(|_, weight| *weight != 0.0);
    }

    pub fn ids(&self) -> Vec<ExprId> {
        self.terms.keys().copied().collect()
    }

    /// The value, given those of the terms.
    pub fn of(&self, values: &[f64]) -> f64 {
        self.constant + self.terms.values().zip(values).map(|(weight, value)| weight * value).sum::<f64>()
    }
}

/// The two sides of each comparison in the guards, the goal and `from`, from left to right. Disturbances are at their
/// nominal values, and a comparison that reads anything else but the state is left out.
pub fn comparisons(setting: &mut GuessSetting) -> Vec<[ExprId; 2]> {
    let (obligation, graph) = (&setting.obligation, &mut setting.scope.graph);
    let guards = obligation.tree.leaves(obligation.tree.root).flat_map(|(_, leaf)| leaf.guards());
    let guards: Vec<ExprId> = guards.chain(obligation.goal).chain(obligation.starts.from).collect();
    let nominal: Vec<_> =
        obligation.model.disturbances().iter().map(|each| (each.slot, graph.number(each.nominal()))).collect();
    let guards = graph.substitute(&guards, &nominal);
    let mut waiting = graph.rewrite(&guards, |_, node| match node {
        Node::Binary(Binary::Add | Binary::Sub, a, Graph::ZERO) | Node::Binary(Binary::Add, Graph::ZERO, a) => Some(a),
        _ => None,
    });
    waiting.reverse();
    let (graph, mut seen, mut found) = (&setting.scope.graph, IndexSet::new(), Vec::new());
    while let Some(id) = waiting.pop().filter(|_| found.len() < MOST_GUARDS) {
        match graph.node(id) {
            _ if !seen.insert(id) || graph.is_discrete(id) => {}
            Node::Less(a, b) if setting.variables_of(id).is_some() => found.push([a, b]),
            Node::Not(_) | Node::And(..) | Node::Or(..) => waiting.extend(graph.node(id).operands().into_iter().rev()),
            _ => {}
        }
    }
    found
}

/// The numbers that must all be positive for `greater` to exceed `lesser`. A lone `abs`, `min` or `max` is taken apart.
pub fn pieces(setting: &GuessSetting, lesser: ExprId, greater: ExprId) -> Vec<Multiples> {
    let (graph, whole) = (&setting.scope.graph, |id| setting.wording.has_name(id));
    let mut room = Multiples::default();
    room.add(graph, greater, 1.0, &whole);
    room.add(graph, lesser, -1.0, &whole);
    let (mut waiting, mut found) = (vec![room], Vec::new());
    while let Some(room) = waiting.pop() {
        let lone = room.terms.first().filter(|_| room.terms.len() == 1 && found.len() + waiting.len() < 8);
        let sides = match lone.map(|(id, weight)| (graph.node(*id), *weight)) {
            Some((Node::Unary(Unary::Abs, a), weight)) if weight < 0.0 => [(a, -weight), (a, weight)],
            Some((Node::Binary(Binary::Max, a, b), weight)) if weight < 0.0 => [(b, weight), (a, weight)],
            Some((Node::Binary(Binary::Min, a, b), weight)) if weight > 0.0 => [(b, weight), (a, weight)],
            _ => {
                found.extend((!room.terms.is_empty()).then_some(room));
                continue;
            }
        };
        waiting.extend(sides.map(|(side, weight)| {
            let mut piece = Multiples { constant: room.constant, ..Multiples::default() };
            piece.add(graph, side, weight, &whole);
            piece
        }));
    }
    found
}

/// For each divisor in the leaves that the sampled runs keep to one sign, that it stays half as far from 0 as they do.
pub fn divisors_clear(setting: &GuessSetting) -> Vec<String> {
    let (graph, tree) = (&setting.scope.graph, &setting.obligation.tree);
    let divisor = |id| if let Node::Binary(Binary::Div, _, by) = graph.node(id) { Some(by) } else { None };
    let all = graph.walk(tree.leaves(tree.root).flat_map(|(_, leaf)| leaf.expressions()));
    let divisors: IndexSet<ExprId> = all.into_iter().filter_map(divisor).collect();
    let clear = |id: ExprId| {
        setting.variables_of(id).filter(|read| !read.is_empty())?;
        let values = setting.values(&[id], setting.runs().states()).concat();
        let nearest = values.iter().copied().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        values.iter().all(|value| value * nearest > 0.0).then_some(())?;
        let (relation, bound) = (if nearest > 0.0 { ">=" } else { "<=" }, text::rounded(0.5 * nearest, 2));
        Some(format!("{} {relation} {}", setting.write(id, Tightness::Sum)?, text::number(bound)))
    };
    divisors.into_iter().take(MOST_GUARDS).filter_map(clear).collect()
}
