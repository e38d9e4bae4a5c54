//! Binds each node of a tree file to a built-in rule or to one of the model's leaves.

use indexmap::{IndexMap, IndexSet};

use super::catalog::Builtin;
use super::compare::Equality;
use super::entries::{Entries, Leaves};
use super::ports::Ports;
use super::types::{Type, Writer};
use super::{Behavior, Effect, Element, Expanded, HOOKS, Hooks, Instance, Returned, Role};
use super::{PortKind, Script, Version, XmlForm, XmlNode, XmlRule};
use crate::error::{Result, nearest};
use crate::expr::{Formula, Graph};
use crate::limits;
use crate::model::{Clock, Domain, Kind, Leaf, Motion, NodeId, Scope, Status, Tree, TreeNode};

/// `plant` is the model's, since what it moves cannot be watched for writes.
pub fn bind(
    name: &Formula,
    form: &XmlForm,
    leaves: &Leaves,
    plant: &Motion,
    clock: Clock,
    scope: &mut Scope,
) -> Result<Tree> {
    let (expanded, root) = Expanded::of(form)?;
    if form.free.is_none() {
        refuse_unbound(&expanded, &root, leaves)?;
    }
    expanded.flaws(&root).into_iter().for_each(|flaw| scope.warn(flaw.error));
    let mut binding =
        Binding { entries: Entries::new(&expanded, leaves, plant, scope), leaves, clock, nodes: Vec::new() };
    let root = binding.node(&root)?;
    if let Kind::Xml(root) = &mut binding.nodes[root].kind {
        root.records = binding.entries.finish()?;
    }
    let tree = Tree { name: name.to_string(), nodes: binding.nodes, root };
    refuse_watched_motion(&tree, plant, scope)?;
    refuse_large_program(&tree)?;
    warn_of_rounded_races(&tree, scope);
    Ok(tree)
}

fn leaf_for<'a>(element: &Element, leaves: &Leaves<'a>) -> Option<&'a Leaf> {
    element.names().find_map(|name| leaves.get(name).copied())
}

fn refuse_unbound(expanded: &Expanded, root: &Instance, leaves: &Leaves) -> Result<()> {
    /// So many of the unbound leaves are each compared with every name.
    const MOST_SOUGHT: usize = 10;
    let mut unbound: IndexMap<&str, &Formula> = IndexMap::new();
    for Instance { element, role, .. } in root.all() {
        match role {
            Role::Custom => return Err(expanded.unknown_node(element)),
            Role::Leaf if leaf_for(element, leaves).is_some() => {}
            Role::Leaf if element.has_subtree_tag() => return Err(expanded.form.document.no_such_tree(&element.id)),
            Role::Leaf if let Some(like) = expanded.near_miss(element) => {
                let (id, hint) = (&element.id, format!("did you mean `{like}`?"));
                return Err(id.error(format!("the model has no leaf for `{id}`")).hint(hint));
            }
            Role::Leaf => _ = unbound.entry(element.id.text()).or_insert(&element.id),
            Role::Builtin(_) | Role::SubTree => {}
        }
    }
    let Some((_, first)) = unbound.first() else { return Ok(()) };
    let names: Vec<String> = unbound.keys().map(|id| format!("`{id}`")).collect();
    let used: IndexSet<&str> = root.all().into_iter().flat_map(|node| node.element.names()).collect();
    let spare = leaves.keys().copied().filter(|leaf| !used.contains(leaf));
    let mut sought = unbound.values().take(MOST_SOUGHT);
    let (id, hint) = match sought.find_map(|id| Some((id, nearest(id.text(), spare.clone())?))) {
        Some((id, leaf)) => (id, format!("did you mean `{leaf}`? The tree file and the model must spell it alike")),
        None => (first, format!("add a table such as [leaf.{first}] for each, or give the tree `free = true`")),
    };
    Err(id.error(format!("the model has no leaf for {}", names.join(", "))).hint(hint))
}

/// Motion changes a variable without any node writing it, so the library's notion of an update does not apply.
fn refuse_watched_motion(tree: &Tree, plant: &Motion, scope: &Scope) -> Result<()> {
    let by_leaves = tree.leaves(tree.root).flat_map(|(_, leaf)| leaf.moved());
    let moved: IndexSet<usize> = plant.next.iter().chain(&plant.rate).map(|write| write.0).chain(by_leaves).collect();
    for node in &tree.nodes {
        if let Some(XmlRule::Updated { variable, .. }) = node.xml().map(|xml| &xml.rule)
            && moved.contains(variable)
        {
            let name = &scope.state[*variable].name;
            return Err(node
                .place
                .error(format!(
                    "`{}` cannot tell when `{name}` is written, because `next` or `rate` moves it",
                    node.label
                ))
                .hint("only scripts and instant effects count as writes"));
        }
    }
    Ok(())
}

/// Timers that start one after the other are each rounded up, so their sum can pass a Timeout that the real one does not.
fn warn_of_rounded_races(tree: &Tree, scope: &mut Scope) {
    for (id, node) in tree.nodes.iter().enumerate() {
        let Some(xml @ XmlNode { rule: XmlRule::Timeout(_) | XmlRule::TimeoutV3(_), .. }) = node.xml() else {
            continue;
        };
        let mut below = tree.under(id).into_iter().skip(1).map(|id| &tree.nodes[id]);
        let Some(timer) = below.find(|node| node.xml().is_some_and(|xml| xml.lead > 0.0)) else { continue };
        let is_alone = tree.nodes[node.children[0]].children.is_empty() && xml.driver.passes_again;
        if !is_alone {
            let message =
                format!("`{}` is rounded up to whole ticks, which may let `{}` expire", timer.label, node.label);
            scope.warn(timer.place.error(message).hint("choose a `dt` that divides it"));
        }
    }
}

/// Each node's tick holds code that halts all below it, and halting a TryCatch can tick a child.
fn refuse_large_program(tree: &Tree) -> Result<()> {
    let (mut ticks, mut halts) = (Vec::<usize>::new(), Vec::<usize>::new());
    for node in &tree.nodes {
        let catches = matches!(node.xml(), Some(XmlNode { rule: XmlRule::TryCatch { catches_halt: true }, .. }));
        let catch = node.children.last().filter(|_| catches).map_or(0, |last| 4 * ticks[*last]);
        let halt = 1 + catch + node.children.iter().map(|child| halts[*child]).sum::<usize>();
        let tick = halt + node.children.iter().map(|child| ticks[*child]).sum::<usize>();
        if tick > limits::HALTS {
            let message = format!(
                "the ways to halt the nodes under `{}` are more than {}, which is the limit",
                node.label,
                limits::HALTS
            );
            return Err(node.place.error(message).hint("nest the tree less deeply"));
        }
        halts.push(halt);
        ticks.push(tick);
    }
    Ok(())
}

struct Binding<'a, 's> {
    entries: Entries<'a, 's>,
    leaves: &'s Leaves<'s>,
    clock: Clock,
    /// Each after its children.
    nodes: Vec<TreeNode>,
}

impl<'a> Binding<'a, '_> {
    fn node(&mut self, node: &Instance<'a>) -> Result<NodeId> {
        let children = node.children.iter().map(|child| self.node(child)).collect::<Result<_>>()?;
        self.push(node, children)?;
        Ok(self.nodes.len() - 1)
    }

    fn push(&mut self, node: &Instance<'a>, children: Vec<NodeId>) -> Result<()> {
        let (element, expanded) = (node.element, self.entries.expanded);
        let mut ports = Ports { entries: &mut self.entries, node, clock: self.clock, checks: Vec::new() };
        let (rule, label) = match (node.role, leaf_for(element, self.leaves)) {
            (Role::Builtin(builtin), _) => (ports.rule(builtin)?, element.label(Some(builtin))),
            (Role::Leaf, table) => {
                let leaf = ports.leaf_in_place_of(table);
                (XmlRule::Leaf(ports.leaf(&leaf)?), leaf.name.to_string())
            }
            (Role::Custom, _) => (XmlRule::Free, element.id.to_string()),
            (Role::SubTree, _) => (XmlRule::SubTree, format!("SubTree({})", element.id)),
        };
        let specs = if let Role::Builtin(builtin) = node.role { builtin.ports } else { &[] };
        let lead =
            specs.iter().find(|port| port.kind == PortKind::Millis).map_or(Ok(0.0), |port| ports.lead(port.name))?;
        let (hooks, driver) = (ports.hooks()?, expanded.form.driver);
        let liberties = ports.liberties(&rule);
        let xml = XmlNode { rule, liberties, hooks, driver, checks: ports.checks, lead, records: Vec::new() };
        let name = element.name.clone().filter(|name| *name != label && name != element.id.text());
        self.nodes.push(TreeNode {
            kind: Kind::Xml(Box::new(xml)),
            children,
            label,
            name,
            aliases: vec![element.id.to_string()],
            place: element.id.place().clone(),
        });
        Ok(())
    }
}

impl Ports<'_, '_, '_> {
    fn hooks(&mut self) -> Result<Hooks> {
        let mut scripts: [Option<Script>; 8] = Default::default();
        for (at, name) in HOOKS.into_iter().enumerate() {
            let code = self.node.element.port(name).filter(|code| !code.text().trim().is_empty());
            scripts[at] = code.map(|code| self.entries.script(code, self.node, at < 4)).transpose()?;
        }
        let [failure_if, success_if, skip_if, only_while, on_success, on_failure, post, on_halted] = scripts;
        let overrides =
            [(failure_if, Returned::Failure), (success_if, Returned::Success), (skip_if, Returned::Skipped)];
        let writes = |scripts: &[&Option<Script>]| {
            scripts.iter().copied().flatten().flat_map(|script| script.effects.clone()).collect()
        };
        Ok(Hooks {
            written: self.node.element.conditions(),
            overrides: overrides.into_iter().filter_map(|(test, result)| Some((test?, result))).collect(),
            only_while,
            on_success: writes(&[&on_success, &post]),
            on_failure: writes(&[&on_failure, &post]),
            on_halted: writes(&[&on_halted]),
        })
    }

    fn rule(&mut self, builtin: &Builtin) -> Result<XmlRule> {
        let is_v4 = self.entries.expanded.form.version == Version::V4;
        let port = |position: usize| builtin.ports[position].name;
        Ok(match builtin.behavior {
            Behavior::Chain { goes_on, yields, keeps } => XmlRule::Chain { goes_on, yields, keeps },
            Behavior::Reactive(goes_on) => XmlRule::Reactive(goes_on),
            Behavior::Parallel if is_v4 => {
                let (needed, fatal, written) =
                    (self.threshold(port(0))?, self.threshold(port(1))?, self.count(port(0))?);
                XmlRule::Parallel { needed, fatal, counts_skips: self.graph().less(written.value, Graph::ZERO) }
            }
            Behavior::Parallel => {
                XmlRule::ParallelV3 { needed: self.threshold(port(0))?, fatal: self.threshold(port(1))? }
            }
            Behavior::ParallelAll => XmlRule::ParallelAll { fatal: self.threshold("max_failures")? },
            Behavior::IfThenElse => XmlRule::IfThenElse,
            Behavior::WhileDoElse => XmlRule::WhileDoElse,
            Behavior::Switch => {
                let variable = self.value("variable")?;
                let equality = if is_v4 { Equality::Case } else { Equality::Text };
                let case = |position| {
                    let (case, place) = (self.value(port(position))?, self.target(port(position))?.1);
                    self.entries.equal(&variable, &case, equality, &place)
                };
                XmlRule::Switch((1..builtin.ports.len()).map(case).collect::<Result<_>>()?)
            }
            Behavior::TryCatch => XmlRule::TryCatch { catches_halt: self.flag("catch_on_halt")? },
            Behavior::Map(success, failure) => XmlRule::Map(success, failure),
            Behavior::Count(counted) => XmlRule::Count { counted, times: self.count(port(0))?, yields: is_v4 },
            Behavior::Timeout if is_v4 => XmlRule::Timeout(self.duration("msec")?),
            Behavior::Timeout => XmlRule::TimeoutV3(self.duration("msec")?),
            Behavior::Delay => XmlRule::Delay(self.duration("delay_msec")?),
            Behavior::Sleep => XmlRule::Sleep(self.duration("msec")?),
            Behavior::RunOnce => XmlRule::RunOnce { then_skips: self.flag("then_skip")? },
            Behavior::Precondition => {
                XmlRule::Precondition { test: self.script("if", true)?, otherwise: self.status("else")? }
            }
            Behavior::Loop(kind) => {
                // Only a string can be a literal there, and then the library writes nothing.
                let is_lost = kind == PortKind::Text && super::in_braces(self.text("value")?.text()).is_none();
                let items = self.queue("queue", kind)?;
                let write = |item| if is_lost { Ok(Vec::new()) } else { self.write("value", item, Writer::Creates) };
                let items = items.iter().map(write).collect::<Result<_>>()?;
                XmlRule::Loop { items, if_empty: self.status("if_empty")? }
            }
            Behavior::SkipUnlessUpdated => self.updated(Returned::Skipped)?,
            Behavior::WaitValueUpdate => self.updated(Returned::Running)?,
            Behavior::WasEntryUpdated => self.updated(Returned::Failure)?,
            Behavior::BlackboardCheck(kind) => {
                let equality = if kind == PortKind::Text { Equality::Text } else { Equality::Number };
                let (a, b) = (self.value("value_A")?, self.value("value_B")?);
                XmlRule::BlackboardCheck {
                    equal: self.entries.equal(&a, &b, equality, self.node.element.id.place())?,
                    otherwise: self.status("return_on_mismatch")?,
                }
            }
            Behavior::Script => XmlRule::Script(self.script("code", false)?),
            Behavior::ScriptCondition => XmlRule::Script(self.script("code", true)?),
            Behavior::SetBlackboard => {
                self.require_bare_key("output_key")?;
                let value = self.value("value")?;
                let effects = self.write("output_key", &value, Writer::SetBlackboard)?;
                let has_value = self.entries.is(&value.types, |each| *each != Type::Unset)?;
                XmlRule::Copy { has_value, effects, fails: is_v4 }
            }
            Behavior::UnsetBlackboard => self.unset()?,
            Behavior::Always(status) => XmlRule::Script(Script::test(Graph::truth(status == Status::Success))),
            Behavior::Pipeline => XmlRule::Pipeline,
            Behavior::Nonblocking => XmlRule::Nonblocking,
            Behavior::Persistent => self.persistent()?,
            Behavior::Recovery => {
                // The count is unsigned: version 4 cannot read a negative one and keeps 1, and in version 3 it wraps.
                let negative = |count: f64| if is_v4 { 1.0 } else { count + f64::from(u32::MAX) + 1.0 };
                let convert =
                    |count: f64| (count.fract() == 0.0).then(|| if count < 0.0 { negative(count) } else { count });
                XmlRule::Recovery { retries: self.setting("number_of_retries", "a whole number", convert)? }
            }
            Behavior::RoundRobin => XmlRule::RoundRobin { wraps: self.flag("wrap_around")? },
            Behavior::Rate => XmlRule::Rate(self.period("hz")?.value),
            Behavior::SingleTrigger => XmlRule::SingleTrigger,
            Behavior::GoalUpdater => XmlRule::GoalUpdater,
            Behavior::Gate(kind) => XmlRule::Gate(self.gate(kind, builtin)?),
        })
    }

    fn updated(&mut self, otherwise: Returned) -> Result<XmlRule> {
        Ok(XmlRule::Updated { variable: self.variable("entry", false)?, is_set: self.is_set("entry")?, otherwise })
    }

    fn persistent(&mut self) -> Result<XmlRule> {
        let variable = self.variable("current_child_idx", true)?;
        let is_index = |value: f64| value >= 0.0 && value.fract() == 0.0;
        match &self.entries.scope.state[variable].domain {
            Domain::Values { values, .. } if values.iter().all(|each| is_index(each.value)) => {
                Ok(XmlRule::Persistent { variable })
            }
            _ => Err(self
                .target("current_child_idx")?
                .1
                .error("this entry must be discrete, with the values 0, 1, 2, …")),
        }
    }

    /// Removing an entry changes nothing that the model sees, unless it declares that entry.
    fn unset(&mut self) -> Result<XmlRule> {
        self.require_bare_key("key")?;
        let (text, expanded) = (self.text("key")?, self.entries.expanded);
        let key = expanded.boards.entry(self.node.board, text.text());
        let name = self.entries.declared(&key).filter(|_| expanded.is_own_entry(self.node, text.text()));
        let Some(name) = name else { return Ok(XmlRule::Script(Script::test(Graph::TRUE))) };
        if self.entries.is_written_by_leaves(&key) || self.entries.is_moved_by_plant(&key) {
            let message =
                format!("`UnsetBlackboard` cannot be modelled here, since a leaf or the plant writes `{name}`");
            return Err(text.error(message));
        }
        let code = self.entries.code(&Type::Unset);
        let (record, code) = self.entries.record_write(&key, code);
        Ok(XmlRule::Script(Script { effects: vec![Effect::Record(record, code)], holds: Graph::TRUE }))
    }
}
