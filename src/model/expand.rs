//! Expands a written tree: its notation, the trees that it names, and each use of a leaf.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::declared::given;
use super::lower::Lowering;
use super::node::NodeForm;
use super::{Clock, Kind, Leaf, Node, NodeId, Rule, Scope, Status, Tree, TreeNode};
use crate::error::{Error, Place, Result};
use crate::expr::Formula;
use crate::expr::syntax::{self, Form, Syntax, surplus_hint, too_deep};
use crate::expr::tensor::Tensor;
use crate::limits;

const CHAINS: [&str; 5] = ["Sequence", "Fallback", "Selector", "MemorySequence", "MemoryFallback"];
const DECORATORS: [&str; 4] = ["Invert", "ForceSuccess", "ForceFailure", "Loop"];
/// These take a number before their children.
const NUMBERED: [&str; 5] = ["Parallel", "MemoryParallel", "Repeat", "Retry", "Timeout"];

fn node_names<'a>() -> impl Iterator<Item = &'a str> {
    CHAINS.into_iter().chain(DECORATORS).chain(NUMBERED)
}

pub fn is_node(name: &str) -> bool {
    node_names().any(|known| known == name)
}

/// Each tree as it is written, with the names of its arguments.
pub type Roots<'a> = IndexMap<&'a str, (&'a Node, Vec<&'a str>)>;

pub struct Expansion<'a> {
    scope: &'a mut Scope,
    clock: Clock,
    leaves: &'a IndexMap<&'a str, &'a Leaf>,
    trees: &'a Roots<'a>,
    nodes: Vec<TreeNode>,
    /// The named trees that are being expanded, outermost first.
    open: Vec<&'a str>,
    /// The arguments of the innermost of them.
    arguments: GivenArguments<'a>,
}

/// What a use of a tree is given, by the names of its arguments.
#[derive(Default)]
struct GivenArguments<'a> {
    values: Vec<(&'a str, Tensor)>,
    /// Each as it was written, which tells the leaves of one use from those of another.
    texts: Vec<String>,
}

impl GivenArguments<'_> {
    /// A piece of notation on one line, with what the arguments were given in place of their names.
    fn filled_in(&self, formula: &Formula, syntax: &Syntax) -> String {
        const LONGEST: usize = 200;
        let (mut text, mut done) = (String::new(), syntax.span.start);
        for span in syntax.names() {
            let Some(at) = self.values.iter().position(|value| *value.0 == formula.text()[span.clone()]) else {
                continue;
            };
            let given = &self.texts[at];
            let stands_alone = span == syntax.span
                || (matches!(syntax.form, Form::Call(_)) && syntax.parts.iter().any(|part| part.span == span));
            let is_closed = syntax::parse(&given.into()).is_ok_and(|parsed| {
                matches!(parsed.form, Form::Name(_) | Form::Number(_) | Form::Call(_) | Form::List | Form::Index)
            });
            if text.len() + given.len() <= LONGEST {
                text += &formula.text()[done..span.start];
                text += &if stands_alone || is_closed { given.clone() } else { format!("({given})") };
                done = span.end;
            }
        }
        text += &formula.text()[done..syntax.span.end];
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl<'a> Expansion<'a> {
    pub fn new(
        scope: &'a mut Scope,
        clock: Clock,
        leaves: &'a IndexMap<&'a str, &'a Leaf>,
        trees: &'a Roots<'a>,
    ) -> Self {
        Self { scope, clock, leaves, trees, nodes: Vec::new(), open: Vec::new(), arguments: GivenArguments::default() }
    }

    pub fn tree(mut self, name: &Formula) -> Result<Tree> {
        let root = self.named(name.text(), GivenArguments::default(), name.place(), 0)?;
        Ok(Tree { name: name.to_string(), nodes: self.nodes, root })
    }

    fn named(&mut self, name: &str, arguments: GivenArguments<'a>, place: &Place, depth: usize) -> Result<NodeId> {
        let (name, (written, _)) = self.trees.get_key_value(name).expect("the caller found the tree");
        if let Some(first) = self.open.iter().position(|open| open == name) {
            return Err(
                place.error(format!("the tree `{name}` contains itself: {} → {name}", self.open[first..].join(" → ")))
            );
        }
        if self.open.len() > limits::NESTING {
            return Err(too_deep().at(place));
        }
        self.open.push(name);
        let outer = std::mem::replace(&mut self.arguments, arguments);
        let root = self.written(written, depth).map_err(|error| error.or_hint(|| given(name, &self.arguments.values)));
        self.arguments = outer;
        let root = root?;
        self.open.pop();
        self.nodes[root].name.get_or_insert_with(|| (*name).to_owned());
        self.nodes[root].aliases.push((*name).to_owned());
        Ok(root)
    }

    fn written(&mut self, node: &Node, depth: usize) -> Result<NodeId> {
        match &node.0 {
            NodeForm::Notation(formula) => {
                self.scope.count_use(formula)?;
                self.notation(formula, &syntax::parse(formula)?, depth)
            }
            NodeForm::Leaf(leaf) => self.leaf(leaf, &[], leaf.name.text(), leaf.name.place()),
            NodeForm::Xml(form) => Err(form
                .place
                .error(format!(
                    "a tree file cannot be part of the tree `{}`, since their nodes halt differently",
                    self.open[0]
                ))
                .hint("combine them in a tree file that includes this one")),
            NodeForm::Inner { name, number, children } => {
                let place = Formula::from(*name).place().clone();
                if depth >= limits::NESTING {
                    return Err(too_deep().at(&place));
                }
                let children = children.iter().map(|child| self.written(child, depth + 1)).collect::<Result<_>>()?;
                self.inner(name, number.as_ref(), children, &place)
            }
        }
    }

    fn notation(&mut self, formula: &Formula, syntax: &Syntax, depth: usize) -> Result<NodeId> {
        let (Form::Name(span) | Form::Call(span)) = &syntax.form else {
            return Err(formula
                .part(syntax.span.clone())
                .error("expected a leaf, a tree or a node such as `Sequence(…)`")
                .hint_if(
                    matches!(syntax.form, Form::Index | Form::List)
                        .then_some("a node has its children in round brackets"),
                ));
        };
        let (name, place) = (&formula.text()[span.clone()], formula.part(span.clone()));
        let is_call = matches!(syntax.form, Form::Call(_));
        if depth >= limits::NESTING {
            return Err(too_deep().at(&place));
        }
        if is_call && is_node(name) {
            let numbered = NUMBERED.contains(&name) && !syntax.parts.is_empty();
            let (number, children) = syntax.parts.split_at(usize::from(numbered));
            let number = number
                .first()
                .map(|part| Formula::located(&formula.text()[part.span.clone()], formula.part(part.span.clone())));
            if numbered && matches!(children.first().map(|child| &child.form), Some(Form::Number(_))) {
                let error = place.error(format!("`{name}` takes one number, and then its children"));
                return Err(error.hint_if(surplus_hint(formula, &syntax.parts)));
            }
            let children =
                children.iter().map(|child| self.notation(formula, child, depth + 1)).collect::<Result<_>>()?;
            return self.inner(name, number.as_ref(), children, &place);
        }
        if let Some(leaf) = self.leaves.get(name) {
            let (arguments, label) = (self.lowered(formula, &syntax.parts)?, self.arguments.filled_in(formula, syntax));
            let hint = surplus_hint(formula, &syntax.parts).filter(|_| arguments.len() > leaf.args.len());
            return self.leaf(leaf, &arguments, &label, &place).map_err(|error| error.hint_if(hint));
        }
        match (self.trees.get(name).map(|tree| &tree.1), syntax.parts.len()) {
            (Some(args), count) if args.len() == count => {
                let values = args.iter().copied().zip(self.lowered(formula, &syntax.parts)?).collect();
                let texts = syntax.parts.iter().map(|part| self.arguments.filled_in(formula, part)).collect();
                self.named(name, GivenArguments { values, texts }, &place, depth)
            }
            (Some(args), _) if args.is_empty() => Err(place
                .error(format!("the tree `{name}` takes no arguments"))
                .hint(format!("a tree declares them in its key, as in \"{name}(p, goal)\" = \"…\""))),
            (Some(args), count) => Err(place
                .error(format!("the tree `{name}` takes {} argument(s), not {count}", args.len()))
                .hint(format!("it is `{name}({})`", args.join(", ")))),
            (None, _) if is_node(name) => Err(place.error(format!("`{name}` needs its children, in brackets"))),
            (None, _) => {
                let known =
                    self.leaves.keys().chain(self.trees.keys()).copied().chain(node_names().filter(|_| is_call));
                Err(place
                    .error(format!("unknown {} `{name}`", if is_call { "node or leaf" } else { "leaf or tree" }))
                    .suggest(name, known))
            }
        }
    }

    fn lowered(&mut self, formula: &Formula, arguments: &[Syntax]) -> Result<Vec<Tensor>> {
        let mut lowering = Lowering { scope: self.scope, formula, locals: &self.arguments.values };
        arguments.iter().map(|argument| lowering.tensor(argument)).collect()
    }

    fn leaf(&mut self, leaf: &Leaf, arguments: &[Tensor], label: &str, place: &Place) -> Result<NodeId> {
        if arguments.len() != leaf.args.len() {
            let names: Vec<&str> = leaf.args.iter().map(Formula::text).collect();
            let error =
                place.error(format!("`{}` takes {} argument(s), not {}", leaf.name, names.len(), arguments.len()));
            return Err(error.hint(format!("its `args` are [{}]", names.join(", "))));
        }
        let shapes =
            || given(label, &leaf.args.iter().map(Formula::text).zip(arguments.iter().cloned()).collect::<Vec<_>>());
        let kind =
            Kind::Leaf(Box::new(leaf.instantiate(arguments, self.scope).map_err(|error| error.or_hint(shapes))?));
        self.push(TreeNode {
            kind,
            children: Vec::new(),
            label: label.to_owned(),
            name: None,
            aliases: Vec::new(),
            place: place.clone(),
        })
    }

    fn push(&mut self, node: TreeNode) -> Result<NodeId> {
        if self.nodes.len() >= limits::TREE_NODES {
            return Err(node.place.error(format!(
                "`{}` expands to more than {} nodes, which is the limit",
                self.open[0],
                limits::TREE_NODES
            )));
        }
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    fn inner(&mut self, name: &str, number: Option<&Formula>, children: Vec<NodeId>, place: &Place) -> Result<NodeId> {
        let memory = name.starts_with("Memory");
        let value = match number {
            Some(number) if self.leaves.contains_key(number.text()) || self.trees.contains_key(number.text()) => {
                return Err(number
                    .error(format!("`{name}` takes a number before its children"))
                    .hint(format!("as in `{name}(2, {number}, …)`")));
            }
            Some(number) => {
                let id = Lowering { scope: self.scope, formula: number, locals: &self.arguments.values }
                    .typed(&syntax::parse(number)?, false)?;
                self.scope.refuse_unless_constant(number, id).map(|()| self.scope.value(id).value)?
            }
            None => 0.0,
        };
        let several = CHAINS.contains(&name) || name.ends_with("Parallel");
        if children.is_empty() || (!several && children.len() > 1) {
            let wanted = if several { "at least one child" } else { "exactly one child" };
            return Err(place.error(format!("`{name}` takes {wanted}, not {}", children.len())));
        }
        let bad_number = |wanted: String| {
            number.map_or(place, Formula::place).error(format!("`{name}` needs {wanted}, not {value}"))
        };
        let count = |what: &str, most: u64| match value.fract() == 0.0 && (1.0..=most as f64).contains(&value) {
            true => Ok(value as u64),
            false => Err(bad_number(format!("a whole number of {what} from 1 to {most}"))),
        };
        let kind = match name.trim_start_matches("Memory") {
            "Sequence" => Kind::Chain { goes_on: Status::Success, memory },
            "Fallback" | "Selector" => Kind::Chain { goes_on: Status::Failure, memory },
            "Parallel" => {
                self.refuse_shared_motion(&children)?;
                Kind::Parallel { needed: count("successes", children.len() as u64)? as usize, memory }
            }
            "Invert" => Kind::Invert,
            "ForceSuccess" => Kind::Force(Status::Success),
            "ForceFailure" => Kind::Force(Status::Failure),
            "Loop" => Kind::Loop,
            "Repeat" => Kind::Count { counted: Status::Success, times: count("rounds", limits::TICKS)? },
            "Retry" => Kind::Count { counted: Status::Failure, times: count("attempts", limits::TICKS)? },
            _ if value > 0.0 => Kind::Timeout { ticks: self.clock.ticks_up(value) },
            _ => return Err(bad_number("a positive number of seconds".to_owned())),
        };
        let name = if name == "Selector" { "Fallback" } else { name };
        let label = if number.is_some() { format!("{name}({value})") } else { name.to_owned() };
        self.push(TreeNode { kind, children, label, name: None, aliases: Vec::new(), place: place.clone() })
    }

    /// Children of a parallel node act together, so they must move different things.
    fn refuse_shared_motion(&self, children: &[NodeId]) -> Result<()> {
        let mut movers: FxHashMap<&str, (NodeId, NodeId)> = FxHashMap::default();
        for &child in children {
            let mut waiting = vec![child];
            while let Some(id) = waiting.pop() {
                waiting.extend(&self.nodes[id].children);
                let Some(leaf) = self.nodes[id].leaf() else { continue };
                let variables = leaf.moved().into_iter().map(|index| &self.scope.state[index].name);
                for name in variables.chain(leaf.motion.set.iter().map(|write| &self.scope.inputs[write.0].name)) {
                    let (branch, first) = *movers.entry(name).or_insert((child, id));
                    if branch != child {
                        return Err(self.shared_motion(name, [first, id]));
                    }
                }
            }
        }
        Ok(())
    }

    fn shared_motion(&self, name: &str, leaves: [NodeId; 2]) -> Error {
        let [first, second] = leaves.map(|id| &self.nodes[id]);
        let verb = if self.scope.inputs.iter().any(|input| input.name == name) { "set" } else { "move" };
        let error = second.place.error(format!(
            "`{}` and `{}` both {verb} `{name}`, in two children of one parallel node",
            first.label, second.label
        ));
        let is_closure = |node: &TreeNode| node.leaf().is_some_and(|leaf| matches!(leaf.rule, Rule::Closures { .. }));
        if is_closure(first) || is_closure(second) {
            error.hint("say which variables a closure moves with `Leaf::moves`")
        } else {
            error
        }
    }
}
