//! A [`Program`] as text, for whoever debugs a node or an evaluator.

use std::fmt::{self, Display, Formatter};

use super::{Exit, Program, Step};
use crate::expr::{ExprId, Graph, Node};

/// Blocks are `b`, slots `s`, choices `c` and expressions `e`, each with its index.
impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let graph = &self.graph;
        for (index, block) in self.blocks.iter().enumerate() {
            writeln!(f, "b{index}:")?;
            for step in &block.steps {
                match step {
                    Step::Assign(writes) => {
                        write_operations(f, graph, writes.iter().map(|write| write.1))?;
                        let slots = joined(writes.iter().map(|write| format!("s{}", write.0.index())));
                        writeln!(f, "  {slots} <- {}", joined(writes.iter().map(|write| operand(graph, write.1))))?;
                    }
                    Step::Choose(choice, value) => writeln!(f, "  c{} <- {value}", choice.index())?,
                    Step::Mark(mark) => writeln!(f, "  mark {mark}")?,
                    Step::Call(call) => writeln!(f, "  {call:?}")?,
                    Step::Draw(draw) => {
                        let options = joined(draw.values.iter().map(|value| operand(graph, *value)));
                        writeln!(f, "  s{} <- any of {options}", draw.slot.index())?;
                    }
                }
            }
            match &block.exit {
                Exit::Jump(to) => writeln!(f, "  jump b{}", to.0)?,
                Exit::Branch { condition, yes, no } => {
                    write_operations(f, graph, [*condition])?;
                    writeln!(f, "  if {} then b{} else b{}", operand(graph, *condition), yes.0, no.0)?;
                }
                Exit::Switch { choice, cases, otherwise } => {
                    let cases = joined(cases.iter().map(|(value, to)| format!("{value}: b{}", to.0)));
                    writeln!(f, "  switch c{} ({cases}) else b{}", choice.index(), otherwise.0)?;
                }
                Exit::Stop(stop) => writeln!(f, "  stop {}", stop.0)?,
                Exit::Next => writeln!(f, "  next tick")?,
            }
        }
        Ok(())
    }
}

fn joined(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

/// A constant or a slot itself, and anything else by its index.
fn operand(graph: &Graph, id: ExprId) -> String {
    match (graph.value(id), graph.node(id)) {
        (Some(value), _) => value.to_string(),
        (None, Node::Read(slot)) => format!("s{}", slot.index()),
        (None, _) => format!("e{}", id.index()),
    }
}

/// A line for each operation under `roots`, operands first.
fn write_operations(f: &mut Formatter<'_>, graph: &Graph, roots: impl IntoIterator<Item = ExprId>) -> fmt::Result {
    for id in graph.walk(roots).into_iter().filter(|id| graph.value(*id).is_none()) {
        let name = match graph.node(id) {
            Node::Read(_) => continue,
            Node::Unary(operation, _) => format!("{operation:?}"),
            Node::Binary(operation, ..) => format!("{operation:?}"),
            Node::Chosen(choice, value) => format!("c{} is {value} ", choice.index()),
            other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
        };
        let operands = joined(graph.node(id).operands().into_iter().map(|id| operand(graph, id)));
        writeln!(f, "  e{} = {}({operands})", id.index(), name.to_lowercase())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::model::Model;

    #[test]
    fn the_worked_example_is_what_its_tree_gives() {
        let text = "dt = 1\nstate.x = [0, 9]\ntree.main = 'Fallback(AtGoal, Move)'
                    leaf = { AtGoal.condition = 'x >= 9', Move.next.x = 'x + 2' }";
        let listing = Model::from_toml(text).unwrap().default_tree().runs().program.to_string();
        let documented =
            include_str!("program.rs").split("```").nth(1).unwrap().trim_end_matches("/// ").lines().skip(1);
        let documented = documented.filter_map(|line| line.strip_prefix("/// ")?.split("  #").next());
        // Indices shift whenever a model gains a built-in name.
        let plain = |line: &str| line.trim_end().replace(|c: char| c.is_ascii_digit(), "");
        assert_eq!(
            documented.map(plain).collect::<Vec<_>>(),
            listing.lines().map(plain).collect::<Vec<_>>(),
            "{listing}"
        );
    }
}
