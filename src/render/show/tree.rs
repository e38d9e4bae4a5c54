//! One tree in the usual notation.

use std::fmt;

use crate::analysis::show::{NodeKind, NodeOutline};
use crate::render::Figure;
use crate::render::plot::{DiagramNode, NodeShape};

impl NodeOutline {
    /// The diagram of this node and all below it.
    pub fn figure(&self) -> Figure {
        Figure::single(self.name.as_deref().unwrap_or_default(), self.diagram())
    }

    pub(crate) fn diagram(&self) -> DiagramNode {
        let shape = match self.kind {
            NodeKind::Control => NodeShape::Control,
            NodeKind::Decorator => NodeShape::Decorator,
            NodeKind::Action => NodeShape::Action,
            NodeKind::Condition => NodeShape::Condition,
        };
        let label = self.symbol.as_ref().unwrap_or(&self.label).clone();
        DiagramNode { label, shape, children: self.children.iter().map(Self::named_diagram).collect() }
    }

    /// Names tell the uses of one leaf or subtree apart. A symbol stays bare, and the root's name is the title.
    fn named_diagram(&self) -> DiagramNode {
        let diagram = self.diagram();
        match self.name.as_ref().filter(|name| self.symbol.is_none() && **name != self.label) {
            Some(name) => DiagramNode { label: format!("{name}: {}", self.label), ..diagram },
            None => diagram,
        }
    }

    /// A line for each node, after `first` for this one and after `rest` for those below it.
    /// The name of the `tree` itself is not repeated.
    pub(super) fn write(&self, f: &mut fmt::Formatter<'_>, tree: &str, first: &str, rest: &str) -> fmt::Result {
        let label = &self.label;
        match (self.kind, self.symbol.as_ref().and_then(|symbol| symbol.split(' ').next())) {
            (_, Some(sign)) => write!(f, "{first}{sign} {label}")?,
            (NodeKind::Control, None) => write!(f, "{first}{label}")?,
            (NodeKind::Decorator, None) => write!(f, "{first}◇ {label}")?,
            (NodeKind::Action, None) => write!(f, "{first}[{label}]")?,
            (NodeKind::Condition, None) => write!(f, "{first}({label})")?,
        }
        match self.name.as_ref().filter(|name| *name != tree) {
            Some(name) => writeln!(f, "  = {name}")?,
            None => writeln!(f)?,
        }
        for (attribute, script) in &self.conditions {
            writeln!(f, "{rest}{}   {attribute}: {script}", if self.children.is_empty() { " " } else { "│" })?;
        }
        for (position, child) in self.children.iter().enumerate() {
            let (branch, trunk) =
                if position + 1 == self.children.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            child.write(f, tree, &format!("{rest}{branch}"), &format!("{rest}{trunk}"))?;
        }
        Ok(())
    }
}

/// A line for each node, with actions in square brackets and conditions in round ones.
impl fmt::Display for NodeOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, self.name.as_deref().unwrap_or_default(), "", "")
    }
}
