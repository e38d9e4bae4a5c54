//! Which leaves act, once the nodes have been ticked.

use super::Tick;
use crate::eval::Label;
use crate::expr::{Choice, ExprId, Graph, Node};
use crate::model::NodeId;

/// Leaves, each with the predicate under which it acts.
pub type Candidates = Vec<(NodeId, ExprId)>;

/// The acting leaves, as a function of what the tick has recorded.
#[derive(Clone, Debug)]
pub enum Acting {
    Leaf(NodeId),
    /// The case that the choice names, or no leaf.
    OneOf(Choice, Vec<(u32, Acting)>),
    All(Vec<Acting>),
}

impl Acting {
    pub fn guards(&self, graph: &mut Graph) -> Candidates {
        let mut found = Vec::new();
        self.collect_guards(Graph::TRUE, graph, &mut found);
        found
    }

    fn collect_guards(&self, guard: ExprId, graph: &mut Graph, found: &mut Candidates) {
        match self {
            Self::Leaf(node) => found.push((*node, guard)),
            Self::All(parts) => parts.iter().for_each(|part| part.collect_guards(guard, graph, found)),
            Self::OneOf(choice, cases) => {
                for (value, case) in cases {
                    let chosen = graph.add(Node::Chosen(*choice, *value));
                    case.collect_guards(graph.and(guard, chosen), graph, found);
                }
            }
        }
    }

    /// The most leaves that act at once.
    pub fn width(&self) -> usize {
        match self {
            Self::Leaf(_) => 1,
            Self::OneOf(_, cases) => cases.iter().map(|case| case.1.width()).max().unwrap_or(0),
            Self::All(parts) => parts.iter().map(Self::width).sum(),
        }
    }
}

impl Tick<'_> {
    /// Writes `steps` for each leaf, to run where it acts. Leaves that can act together get
    /// different seats, from 0 up to the most that act at once.
    pub fn for_each_acting(&mut self, mut steps: impl FnMut(&mut Self, NodeId, usize)) {
        self.visit(&self.acting.clone(), 0, &mut steps);
    }

    fn visit(&mut self, acting: &Acting, mut seat: usize, steps: &mut impl FnMut(&mut Self, NodeId, usize)) {
        match acting {
            Acting::Leaf(node) => steps(self, *node, seat),
            Acting::All(parts) => {
                for part in parts {
                    self.visit(part, seat, steps);
                    seat += part.width();
                }
            }
            Acting::OneOf(choice, cases) => {
                let after = self.program.label();
                let labels: Vec<(u32, Label)> = cases.iter().map(|case| (case.0, self.program.label())).collect();
                self.program.switch(*choice, labels.clone(), after);
                for ((_, case), (_, label)) in cases.iter().zip(labels) {
                    self.program.place(label);
                    self.visit(case, seat, steps);
                    self.program.jump(after);
                }
                self.program.place(after);
            }
        }
    }

    /// Marks each acting leaf by its node.
    pub fn mark_acting(&mut self) {
        self.for_each_acting(|tick, node, _| tick.program.mark(node));
    }

    /// Splits the runs by the outermost choice of acting leaves, plans the work of each case,
    /// and writes each distinct plan once.
    pub(super) fn for_each_plan<P: std::hash::Hash + Eq>(
        &mut self,
        plan: impl Fn(&mut Self, &Candidates) -> P,
        mut write: impl FnMut(&mut Self, P),
    ) {
        let (choice, cases, otherwise) = match self.acting.clone() {
            Acting::OneOf(choice, cases) => (Some(choice), cases, Acting::All(Vec::new())),
            other => (None, Vec::new(), other),
        };
        let mut plans = indexmap::IndexMap::new();
        let mut label_of = |tick: &mut Self, case: &Acting| {
            let candidates = case.guards(tick.graph());
            *plans.entry(plan(tick, &candidates)).or_insert_with(|| tick.program.label())
        };
        let cases = cases.iter().map(|(value, case)| (*value, label_of(self, case))).collect();
        let (otherwise, after) = (label_of(self, &otherwise), self.program.label());
        match choice {
            Some(choice) => self.program.switch(choice, cases, otherwise),
            None => self.program.jump(otherwise),
        }
        for (plan, label) in plans {
            self.program.place(label);
            write(self, plan);
            self.program.jump(after);
        }
        self.program.place(after);
    }
}
