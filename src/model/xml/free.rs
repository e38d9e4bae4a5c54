//! The nodes of a tree file that the model leaves free, and what they may write.

use super::ports::Ports;
use super::survey::How;
use super::{Document, Element, Gate, GateKind, Role, XmlRule};
use crate::error::Result;
use crate::expr::{ExprId, Graph};
use crate::model::{FreeKind, Leaf};

/// Nav2's conditions, which its trees write without the tag. IsStopped is left out, since it can return Running.
#[rustfmt::skip]
const NAV2_CONDITIONS: [&str; 22] = [
    "AreErrorCodesPresent", "ArePosesNear", "DistanceTraveled", "GlobalUpdatedGoal", "GloballyUpdatedGoal",
    "GoalReached", "GoalUpdated", "InitialPoseReceived", "IsBatteryCharging", "IsBatteryLow", "IsGoalNearby",
    "IsPathValid", "IsPoseOccupied", "IsStuck", "IsWithinPathTrackingBounds", "PathExpiringTimer", "TimeExpired",
    "TransformAvailable", "WouldAControllerRecoveryHelp", "WouldAPlannerRecoveryHelp", "WouldARouteRecoveryHelp",
    "WouldASmootherRecoveryHelp",
];

/// A state variable that may be given any value.
#[derive(Clone, Copy, Debug)]
pub struct FreeWrite {
    pub variable: usize,
    /// For a continuous one, the disturbance that it is given.
    pub source: Option<ExprId>,
}

/// What is left open as a node is ticked, beside a free leaf's status.
#[derive(Clone, Debug, Default)]
pub struct Liberties {
    /// What it may write through its ports.
    pub writes: Vec<FreeWrite>,
    /// At the root, what the application may write before each tick.
    pub given: Vec<FreeWrite>,
    /// Whether it draws if it is open: as a gate, or since the entry that it watches has been written.
    pub draws_gate: bool,
}

impl Document {
    /// Whether a leaf is a condition: by its tag, else by `<TreeNodesModel>`, else by being one of Nav2's.
    pub fn is_condition(&self, leaf: &Element) -> bool {
        match (leaf.tag.as_str(), self.models.get(leaf.id.text())) {
            ("Condition", _) => true,
            ("Action" | "SubTree" | "SubTreePlus", _) => false,
            (_, Some(model)) => model.tag == "Condition",
            (_, None) => NAV2_CONDITIONS.contains(&leaf.id.text()),
        }
    }
}

impl Ports<'_, '_, '_> {
    /// The leaf that stands here: that of the model's table, or else a free one.
    pub fn leaf_in_place_of(&self, table: Option<&Leaf>) -> Leaf {
        let (element, form) = (self.node.element, self.entries.expanded.form);
        let mut leaf = table.cloned().unwrap_or_else(|| {
            let mut free = Leaf::named(element.id.clone());
            free.free = form.free;
            free
        });
        if leaf.free.is_some() && form.document.is_condition(element) {
            leaf.free = Some(FreeKind::Condition);
        }
        leaf
    }

    /// A gate that is open or closed as it likes. A SpeedController still ticks its child at its lowest rate.
    pub fn free_gate(&mut self, kind: GateKind) -> Result<Gate> {
        let period = if kind == GateKind::Speed { self.period("min_rate")?.value } else { Graph::ZERO };
        Ok(Gate { kind, open: self.entries.scope.has_drawn(0), restart: Vec::new(), periods: [period; 2] })
    }

    pub fn liberties(&mut self, rule: &XmlRule) -> Liberties {
        let (node, scope) = (self.node, &*self.entries.scope);
        let write = |name: &str| {
            let variable = scope.state.iter().position(|variable| variable.name == name)?;
            Some(FreeWrite {
                variable,
                source: scope.unbound.get(name)?.source.as_ref().map(|source| scope.names[source]),
            })
        };
        let mut liberties = Liberties::default();
        let is_free = self.entries.expanded.form.free.is_some();
        if is_free && !scope.unbound.is_empty() {
            for (key, accesses) in &self.entries.expanded.survey.entries {
                let is_custom = matches!(node.role, Role::Leaf | Role::Custom);
                let may_write = is_custom
                    && accesses
                        .iter()
                        .any(|each| each.node == node.index && matches!(each.how, How::Port(..)) && each.may_give());
                if may_write || (node.index == 0 && key.board == 0) {
                    let Some(name) = self.entries.declared(key) else { continue };
                    liberties.writes.extend(write(&name).filter(|_| may_write));
                    liberties.given.extend(write(&name).filter(|_| node.index == 0 && scope.unbound[&name].is_given));
                }
            }
        }
        liberties.draws_gate = match rule {
            XmlRule::Gate(gate) => {
                scope.drawn.is_some_and(|drawn| scope.graph.slots_read([gate.open]).contains(&drawn))
            }
            XmlRule::Updated { variable, .. } => is_free && scope.unbound.contains_key(&scope.state[*variable].name),
            _ => false,
        };
        if liberties.draws_gate
            || matches!(rule, XmlRule::Free)
            || !(liberties.writes.is_empty() && liberties.given.is_empty())
        {
            self.entries.scope.has_drawn(0);
        }
        liberties
    }
}
