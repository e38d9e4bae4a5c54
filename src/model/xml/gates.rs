//! The Nav2 nodes that read the robot's pose, goal, path or speed, for which the model supplies expressions.

use super::catalog::Builtin;
use super::ports::Ports;
use super::{Gate, GateKind};
use crate::error::Result;
use crate::expr::{Binary, ExprId, Graph};
use crate::model::Reads;
use crate::model::motion::state_assignments;

impl GateKind {
    /// What the model must supply, and an example of it.
    pub fn needs(self) -> (&'static str, &'static str) {
        match self {
            Self::Distance => (
                "how far the robot is from the last update",
                r#"{ open = "hypot(x - x0, y - y0) >= distance", restart = { x0 = "x", y0 = "y" } }"#,
            ),
            Self::GoalUpdated => {
                ("whether the goal has changed", r#"{ open = "goal != seen", restart.seen = "goal" }"#)
            }
            Self::PathLonger => (
                "whether the path has grown near the goal",
                r#"{ open = "old < prox_len and length > length_factor * old", restart.old = "length" }"#,
            ),
            Self::PauseResume => ("whether a pause is requested", r#"{ open = "not paused" }"#),
            Self::Speed => ("the robot's speed", r#"{ speed = "abs(v)" }"#),
        }
    }
}

impl Ports<'_, '_, '_> {
    pub fn gate(&mut self, kind: GateKind, builtin: &Builtin) -> Result<Gate> {
        let (id, gates) = (&self.node.element.id, &self.entries.expanded.form.gates);
        let supplied = self.node.names().into_iter().find_map(|name| gates.iter().find(|gate| gate.0.text() == name));
        let is_speed = kind == GateKind::Speed;
        let Some((_, form)) = supplied.filter(|(_, form)| if is_speed { &form.speed } else { &form.open }.is_some())
        else {
            if self.entries.expanded.form.free.is_some() && supplied.is_none() {
                return self.free_gate(kind);
            }
            let (what, example) = kind.needs();
            return Err(id
                .error(format!("`{id}` reads {what}, which the model must supply"))
                .hint(format!("give the tree something like gates.{id} = {example}")));
        };
        let mut locals = Vec::new();
        for port in builtin.ports.iter().filter(|port| port.kind.is_number()) {
            locals.push((port.name, self.expression(port.name)?.into()));
        }
        let scope = &mut *self.entries.scope;
        let open = form.open.as_ref().map_or(Ok(Graph::FALSE), |open| scope.typed(open, true, &locals, Reads::GATE))?;
        let restart = state_assignments(&form.restart, scope, &locals, Reads::GATE)?;
        let periods = match &form.speed {
            Some(speed) if is_speed => {
                let speed = scope.typed(speed, false, &locals, Reads::GATE)?;
                self.speed_periods(speed)?
            }
            Some(speed) => return Err(speed.error(format!("`{id}` does not read a speed"))),
            None => [Graph::ZERO; 2],
        };
        Ok(Gate { kind, open, restart, periods })
    }

    /// The rate is linear in the speed, between its limits.
    fn speed_periods(&mut self, speed: ExprId) -> Result<[ExprId; 2]> {
        const MOST_PERIODS: f64 = 65536.0;
        let (slowest, fastest) = (self.constant("min_rate")?, self.constant("max_rate")?);
        let (low, high) = (self.constant("min_speed")?, self.constant("max_speed")?);
        let (shortest, longest) = (self.period("max_rate")?, self.period("min_rate")?);
        let id = &self.node.element.id;
        if slowest.1 > fastest.1 || low.1 >= high.1 {
            return Err(id.error(format!("`{id}` needs `min_rate` ≤ `max_rate` and `min_speed` < `max_speed`")));
        }
        if longest.least - shortest.least > MOST_PERIODS {
            return Err(
                id.error(format!("the periods of `{id}` span more than {MOST_PERIODS} ticks, which is the limit"))
            );
        }
        let dt = self.entries.scope.names["dt"];
        let graph = self.graph();
        let [excess, speeds, rates] =
            [(speed, low.0), (high.0, low.0), (fastest.0, slowest.0)].map(|(a, b)| graph.binary(Binary::Sub, a, b));
        let share = graph.binary(Binary::Div, excess, speeds);
        let gain = graph.binary(Binary::Mul, share, rates);
        let rate = graph.binary(Binary::Add, gain, slowest.0);
        let per_tick = graph.binary(Binary::Mul, rate, dt);
        Ok([shortest.value, fewest_ticks(graph, per_tick, shortest.least, longest.least)])
    }
}

/// The least whole k from `lo` to `hi` with k × `per_tick` ≥ 1, else `hi`. Comparisons keep it exact in a proof.
fn fewest_ticks(graph: &mut Graph, per_tick: ExprId, lo: f64, hi: f64) -> ExprId {
    let middle = ((lo + hi) / 2.0).floor();
    let ticks = graph.number(middle);
    if lo >= hi {
        return ticks;
    }
    let progress = graph.binary(Binary::Mul, ticks, per_tick);
    let is_short = graph.less(progress, Graph::ONE);
    let (more, fewer) = (fewest_ticks(graph, per_tick, middle + 1.0, hi), fewest_ticks(graph, per_tick, lo, middle));
    graph.select(is_short, more, fewer)
}
