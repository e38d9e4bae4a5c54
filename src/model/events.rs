//! What a claim may observe beside the state: the events of nodes, and the past.
//!
//! Each observation is a slot that stands for its value, until a tick gives it one.

use std::ops::Range;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::lower::Lowering;
use super::{NodeId, Scope, Tree};
use crate::error::{Place, Result};
use crate::expr::syntax::{Form, Syntax};
use crate::expr::tensor::Tensor;
use crate::expr::{ExprId, Graph, Node, Slot, SlotKind};

/// Something that happens to a node within a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// Its rule runs. One that a precondition skips or answers for is not ticked.
    Ticked,
    /// It is ticked while it is not Running, other than to repeat its result.
    Started,
    Succeeded,
    Failed,
    /// It returns Running.
    Ran,
    Halted,
}

const EVENTS: [(&str, Event); 5] = [
    ("ticked", Event::Ticked),
    ("started", Event::Started),
    ("succeeded", Event::Succeeded),
    ("failed", Event::Failed),
    ("halted", Event::Halted),
];

impl Event {
    /// The function by which a claim names it.
    pub fn function(self) -> &'static str {
        EVENTS.into_iter().find(|each| each.1 == self).map_or("running", |each| each.0)
    }
}

/// The functions whose argument names a node.
pub const OF_NODES: [&str; 7] = ["ticked", "started", "succeeded", "failed", "halted", "running", "acting"];
pub const OF_EXPRESSIONS: [&str; 7] = ["before", "after_effects", "previously", "once", "since", "held", "count"];

/// An event of any node of this name.
pub type NamedEvent = (Event, String);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Observation {
    Happened(NamedEvent),
    Running(String),
    Before(NamedEvent, NamedEvent),
    /// A state variable after the tick's instant effects.
    AfterEffects(Slot),
    Previously(ExprId),
    /// The second has held, and the first in every later tick.
    Since(ExprId, ExprId),
    /// With the constant number of seconds.
    Held(ExprId, ExprId),
    Count(ExprId),
}

impl Observation {
    fn operands(&self) -> Vec<ExprId> {
        match *self {
            Self::Previously(p) | Self::Held(p, _) | Self::Count(p) => vec![p],
            Self::Since(p, q) => vec![p, q],
            Self::Happened(_) | Self::Running(_) | Self::Before(..) | Self::AfterEffects(_) => Vec::new(),
        }
    }

    /// The nodes that it names.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Happened((_, name)) | Self::Running(name) => vec![name],
            Self::Before((_, first), (_, second)) => vec![first, second],
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Observations {
    slots: IndexMap<Observation, Slot>,
    /// Where each node is first named.
    names: IndexMap<String, Place>,
}

impl Observations {
    pub fn of(&self, slot: Slot) -> Option<&Observation> {
        self.slots.binary_search_by_key(&slot, |_, slot| *slot).ok().and_then(|at| Some(self.slots.get_index(at)?.0))
    }

    /// The expressions, and all that their observations are about, however deep.
    pub fn expressions_under(&self, graph: &Graph, expressions: &[ExprId]) -> Vec<ExprId> {
        let (mut all, mut done): (IndexSet<ExprId>, _) = (expressions.iter().copied().collect(), 0);
        while done < all.len() && !self.slots.is_empty() {
            let read = graph.slots_read(all[done..].iter().copied());
            done = all.len();
            all.extend(read.into_iter().filter_map(|slot| self.of(slot)).flat_map(Observation::operands));
        }
        all.into_iter().collect()
    }

    /// Those that the expressions need, each after those that it needs itself.
    pub fn under(&self, graph: &Graph, expressions: &[ExprId]) -> Vec<(Slot, &Observation)> {
        let mut read = graph.slots_read(self.expressions_under(graph, expressions));
        read.sort_unstable();
        read.into_iter().filter_map(|slot| Some((slot, self.of(slot)?))).collect()
    }

    /// The greatest constant that the expressions compare a count with, unless they do anything else with it.
    pub fn greatest_compared(&self, graph: &Graph, expressions: &[ExprId], count: Slot) -> Option<f64> {
        let is_count = |id: &ExprId| graph.node(*id) == Node::Read(count);
        let nodes = graph.walk(self.expressions_under(graph, expressions)).into_iter().map(|id| graph.node(id));
        nodes.filter(|node| node.operands().iter().any(is_count)).try_fold(0.0, |greatest: f64, node| match node {
            Node::Less(a, b) | Node::Equal(a, b) => Some(greatest.max(graph.value(a).or(graph.value(b))?)),
            _ => None,
        })
    }

    /// Refuses a name that no tree has.
    pub fn refuse_unknown_names(&self, trees: &[Arc<Tree>], leaves: &IndexSet<String>) -> Result<()> {
        let is_asked = self.names.keys().any(|name| is_numbered(name));
        let numbered: Vec<String> = trees.iter().filter(|_| is_asked).flat_map(|tree| tree.distinct_names()).collect();
        let numbered = numbered.iter().filter(|name| is_numbered(name));
        let of_nodes = trees.iter().flat_map(|tree| (0..tree.nodes.len()).flat_map(|id| tree.names_of(id)));
        let known: IndexSet<&str> = leaves.iter().chain(numbered).map(String::as_str).chain(of_nodes).collect();
        let Some((name, place)) = self.names.iter().find(|name| !known.contains(name.0.as_str())) else {
            return Ok(());
        };
        Err(place.error(format!("no tree has a leaf or a node `{name}`")).suggest(name, known))
    }
}

impl Tree {
    /// What a claim may call the node: its leaf, the trees that it is the root of, and in a tree file its name and ID.
    pub fn names_of(&self, id: NodeId) -> impl Iterator<Item = &str> {
        let node = &self.nodes[id];
        let own = [node.name.as_ref(), node.leaf().map(|leaf| &leaf.name)];
        own.into_iter()
            .flatten()
            .chain(&node.aliases)
            .chain((id == self.root).then_some(&self.name))
            .map(String::as_str)
    }

    /// The nodes that a claim means by this name.
    pub fn called(&self, name: &str) -> Vec<NodeId> {
        let numbered = if is_numbered(name) { self.distinct_names() } else { Vec::new() };
        let is_called =
            |id: &NodeId| self.names_of(*id).chain(numbered.get(*id).map(String::as_str)).any(|own| own == name);
        self.under(self.root).into_iter().filter(is_called).collect()
    }
}

/// Whether it may be the name that logs give to one use of several, as in `Drive #2`.
fn is_numbered(name: &str) -> bool {
    name.contains(" #")
}

impl Scope {
    fn observation(&mut self, observation: Observation, kind: SlotKind) -> Slot {
        *self.observations.slots.entry(observation).or_insert_with(|| self.graph.new_slot(kind))
    }
}

impl<'a> Lowering<'a> {
    /// A call of one of [`OF_NODES`] or [`OF_EXPRESSIONS`].
    pub(super) fn observation(&mut self, span: &Range<usize>, arguments: &[Syntax]) -> Result<Tensor> {
        let name = self.text(span);
        let (count, wanted) =
            if ["before", "since", "held"].contains(&name) { (2, "two arguments") } else { (1, "one argument") };
        if arguments.len() != count {
            return Err(self.error(span, format!("`{name}` takes {wanted}, not {}", arguments.len())));
        }
        let first = &arguments[0];
        let observation = match name {
            "acting" => return self.acting(first).map(Tensor::from),
            "after_effects" => return self.after_effects(first),
            "running" => Observation::Running(self.node_name(first)?),
            "before" => Observation::Before(self.event(first)?, self.event(&arguments[1])?),
            "previously" => Observation::Previously(self.typed(first, true)?),
            "once" => Observation::Since(Graph::TRUE, self.typed(first, true)?),
            "since" => Observation::Since(self.typed(first, true)?, self.typed(&arguments[1], true)?),
            "held" => Observation::Held(self.typed(first, true)?, self.seconds(&arguments[1])?),
            "count" => {
                let counted = Observation::Count(self.typed(first, true)?);
                let slot = self.scope.observation(counted, SlotKind::Discrete);
                return Ok(self.scope.graph.read(slot).into());
            }
            _ => Observation::Happened(self.named_event(name, first)?),
        };
        let slot = self.scope.observation(observation, SlotKind::Discrete);
        Ok(self.scope.graph.flag(slot).into())
    }

    fn name_in(&self, syntax: &Syntax) -> Result<&'a str> {
        match &syntax.form {
            Form::Name(span) | Form::Quoted(span) => Ok(self.text(span)),
            _ => Err(self
                .error(&syntax.span, "expected the name of a leaf or a node")
                .hint("put an odd name in quotes, as in ticked('Go home'); a name stands for every use and takes no arguments, and 'Drive #2' for the second")),
        }
    }

    fn node_name(&mut self, syntax: &Syntax) -> Result<String> {
        let name = self.name_in(syntax)?.to_owned();
        self.scope.observations.names.entry(name.clone()).or_insert_with(|| self.formula.part(syntax.span.clone()));
        Ok(name)
    }

    fn named_event(&mut self, function: &str, node: &Syntax) -> Result<NamedEvent> {
        let (_, event) = EVENTS.into_iter().find(|event| event.0 == function).expect("the function is an event's");
        Ok((event, self.node_name(node)?))
    }

    /// An argument of `before`, which may also be a define that stands for an event.
    fn event(&mut self, syntax: &Syntax) -> Result<NamedEvent> {
        let predicate = self.typed(syntax, true)?;
        let Scope { graph, observations, .. } = self.scope;
        if let [slot] = graph.slots_read([predicate])[..]
            && let Some(Observation::Happened(event)) = observations.of(slot)
            && graph.flag(slot) == predicate
        {
            return Ok(event.clone());
        }
        let hint = "an event is ticked(N), started(N), succeeded(N), failed(N) or halted(N); across ticks, use `once`";
        Err(self.error(&syntax.span, "`before` orders two events of one tick, and this is none").hint(hint))
    }

    fn seconds(&mut self, syntax: &Syntax) -> Result<ExprId> {
        let seconds = self.typed(syntax, false)?;
        match self.scope.graph.value(seconds) {
            Some(value) if value.is_finite() && value >= 0.0 => Ok(seconds),
            _ => Err(self.error(&syntax.span, "expected a constant number of seconds, 0 or more")),
        }
    }

    fn acting(&mut self, leaf: &Syntax) -> Result<ExprId> {
        let name = self.name_in(leaf).unwrap_or(self.text(&leaf.span));
        if !self.scope.leaf_names.contains(name) {
            let error = self.error(&leaf.span, format!("`{name}` is not the name of a leaf"));
            return Err(error.suggest(name, self.scope.leaf_names.iter().map(String::as_str)));
        }
        let Scope { graph, acting, .. } = self.scope;
        let slot = *acting.entry(name.to_owned()).or_insert_with(|| graph.new_slot(SlotKind::Discrete));
        Ok(graph.flag(slot))
    }

    fn after_effects(&mut self, syntax: &Syntax) -> Result<Tensor> {
        let value = self.tensor(syntax)?;
        let elements = self.scope.graph.elements(&value)?;
        let mut later = Vec::new();
        for slot in self.scope.graph.slots_read(elements.iter().copied()) {
            if self.scope.observations.of(slot).is_some_and(|observation| !observation.operands().is_empty()) {
                let error = self.error(&syntax.span, "`after_effects` does not reach into the past");
                return Err(error.hint("put it inside, as in once(after_effects(x) > 0)"));
            }
            if self.scope.state.iter().any(|variable| variable.slot == slot) {
                let own = self.scope.observation(Observation::AfterEffects(slot), self.scope.graph.slot_kind(slot));
                later.push((slot, self.scope.graph.read(own)));
            }
        }
        Ok(Tensor::new(value.shape(), self.scope.graph.substitute(&elements, &later)))
    }
}
