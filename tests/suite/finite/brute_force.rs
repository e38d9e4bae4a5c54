//! The finite method against a plain interpreter that tries every answer of every leaf, on random small trees.

use std::collections::{BTreeMap, BTreeSet};

use btspace::Status::{self, Failure, Running, Success};
use btspace::{ProofMethod, Verdict};
use fastrand::Rng;

use super::{load, settled};

const EVENTS: [&str; 6] = ["ticked", "started", "succeeded", "failed", "halted", "running"];

#[derive(Clone, Copy, Debug)]
enum Rule {
    Action,
    Condition,
    Chain(Status),
    Reactive(Status),
    /// It needs this many successes, and fails at the first failure.
    Parallel(usize),
    Inverter,
    Timeout(u8),
    Delay(u8),
}

struct Tree(Vec<(Rule, Vec<usize>)>);

/// Whether the node is Running, and its index, its timer or the children that have succeeded.
type Memory = Vec<(bool, u8)>;

impl Tree {
    fn grow(&mut self, rng: &mut Rng, depth: u32) -> usize {
        let (count, status) = (rng.usize(2..=3), if rng.bool() { Success } else { Failure });
        // Timers above eight ticks are loose at first.
        let ticks = [1, 2, 10][rng.usize(..3)];
        let (rule, count) = match rng.u32(if depth == 0 || self.0.len() > 5 { 0..3 } else { 2..12 }) {
            0 => (Rule::Condition, 0),
            1 | 2 => (Rule::Action, 0),
            3..=5 => (Rule::Chain(status), count),
            6 | 7 => (Rule::Reactive(status), count),
            8 => (Rule::Parallel(rng.usize(1..=count)), count),
            9 => (Rule::Inverter, 1),
            10 => (Rule::Timeout(ticks), 1),
            _ => (Rule::Delay(ticks), 1),
        };
        let id = self.0.len();
        self.0.push((rule, Vec::new()));
        self.0[id].1 = (0..count).map(|_| self.grow(rng, depth - 1)).collect();
        id
    }

    fn xml(&self, id: usize) -> String {
        let (tag, ports) = match self.0[id].0 {
            Rule::Action => ("Action", "ID='Act'".to_owned()),
            Rule::Condition => ("Condition", "ID='Test'".to_owned()),
            Rule::Chain(goes_on) => (if goes_on == Success { "Sequence" } else { "Fallback" }, String::new()),
            Rule::Reactive(Success) => ("ReactiveSequence", String::new()),
            Rule::Reactive(_) => ("ReactiveFallback", String::new()),
            Rule::Parallel(needed) => ("Parallel", format!("success_count='{needed}'")),
            Rule::Inverter => ("Inverter", String::new()),
            Rule::Timeout(ticks) => ("Timeout", format!("msec='{ticks}000'")),
            Rule::Delay(ticks) => ("Delay", format!("delay_msec='{ticks}000'")),
        };
        let children: String = self.0[id].1.iter().map(|child| self.xml(*child)).collect();
        format!("<{tag} name='n{id}' {ports}>{children}</{tag}>")
    }
}

/// One tick under given answers. Leaves beyond them take the first, and add theirs.
struct Pass<'a> {
    tree: &'a Tree,
    memory: Memory,
    /// Each answer, with the number of those that there are.
    answers: &'a mut Vec<(usize, usize)>,
    asked: usize,
    events: Vec<(&'static str, usize)>,
}

impl Pass<'_> {
    fn halt(&mut self, id: usize) {
        if self.memory[id].0 {
            self.events.push(("halted", id));
            self.tree.0[id].1.iter().for_each(|child| self.halt(*child));
        }
        self.memory[id] = (false, 0);
    }

    fn let_time_pass(&mut self) {
        for (id, (rule, children)) in self.tree.0.iter().enumerate().rev() {
            if matches!(rule, Rule::Timeout(_) | Rule::Delay(_)) && self.memory[id].1 > 0 {
                self.memory[id].1 -= 1;
                if matches!(rule, Rule::Timeout(_)) && self.memory[id].1 == 0 {
                    self.halt(children[0]);
                }
            }
        }
    }

    fn tick(&mut self, id: usize) -> Status {
        self.events.push(("ticked", id));
        self.events.extend((!self.memory[id].0).then_some(("started", id)));
        let status = self.rule(id);
        self.memory[id].0 = status == Running;
        if status != Running {
            self.tree.0[id].1.iter().for_each(|child| self.halt(*child));
            self.memory[id].1 = 0;
            self.events.push((if status == Success { "succeeded" } else { "failed" }, id));
        }
        status
    }

    fn rule(&mut self, id: usize) -> Status {
        let ((rule, children), (is_running, kept)) = (&self.tree.0[id], self.memory[id]);
        match *rule {
            Rule::Action | Rule::Condition => {
                self.asked += 1;
                if self.answers.len() < self.asked {
                    self.answers.push((0, if matches!(rule, Rule::Action) { 3 } else { 2 }));
                }
                [Success, Failure, Running][self.answers[self.asked - 1].0]
            }
            Rule::Chain(goes_on) | Rule::Reactive(goes_on) => {
                for (position, child) in children.iter().enumerate().skip(kept.into()) {
                    let status = self.tick(*child);
                    if status == Running {
                        self.memory[id].1 = if matches!(rule, Rule::Chain(_)) { position as u8 } else { 0 };
                        children.iter().filter(|other| *other != child).for_each(|other| self.halt(*other));
                    }
                    if status != goes_on {
                        return status;
                    }
                }
                goes_on
            }
            Rule::Parallel(needed) => {
                for (position, child) in children.iter().enumerate().filter(|each| kept >> each.0 & 1 == 0) {
                    match self.tick(*child) {
                        Failure => return Failure,
                        status => self.memory[id].1 |= u8::from(status == Success) << position,
                    }
                    if self.memory[id].1.count_ones() as usize >= needed {
                        return Success;
                    }
                }
                Running
            }
            Rule::Inverter => [Failure, Success, Running][self.tick(children[0]) as usize],
            Rule::Timeout(_) if is_running && kept == 0 => Failure,
            Rule::Delay(_) if is_running && kept > 0 => Running,
            Rule::Timeout(ticks) | Rule::Delay(ticks) if !is_running => {
                self.memory[id].1 = ticks;
                if matches!(rule, Rule::Delay(_)) { Running } else { self.tick(children[0]) }
            }
            Rule::Timeout(_) | Rule::Delay(_) => self.tick(children[0]),
        }
    }
}

/// An event of a node, or two in order, perhaps negated or looked for in the past.
#[derive(Clone, Copy)]
struct Atom {
    events: [(&'static str, usize); 2],
    wrapper: &'static str,
}

impl Atom {
    fn random(rng: &mut Rng, nodes: usize) -> Self {
        let wrapper = ["", "", "", "not", "once", "not once", "previously", "before"][rng.usize(..8)];
        let kinds = EVENTS.len() - usize::from(wrapper == "before");
        Self { events: [(); 2].map(|()| (EVENTS[rng.usize(..kinds)], rng.usize(..nodes))), wrapper }
    }

    fn text(self) -> String {
        let [a, b] = self.events.map(|(event, node)| format!("{event}(n{node})"));
        if self.wrapper == "before" { format!("before({a}, {b})") } else { format!("{}({a})", self.wrapper) }
    }

    fn holds(self, pass: &Pass, past: &mut bool) -> bool {
        let [a, b] = self.events.map(|event| pass.events.iter().position(|each| *each == event));
        let now = a.is_some() || (self.events[0].0 == "running" && pass.memory[self.events[0].1].0);
        match self.wrapper {
            "" | "not" => now == self.wrapper.is_empty(),
            "before" => a.zip(b).is_some_and(|(a, b)| a < b),
            "previously" => std::mem::replace(past, now),
            once => {
                *past |= now;
                *past == (once == "once")
            }
        }
    }
}

type State = (Memory, [bool; 2]);
/// From each state, whether each atom holds, whether the root finishes, and the next state.
type Graph = BTreeMap<State, BTreeSet<([bool; 2], bool, State)>>;

fn explore(tree: &Tree, atoms: [Atom; 2], start: &State) -> Graph {
    let (mut graph, mut waiting) = (Graph::new(), vec![start.clone()]);
    while let Some(state) = waiting.pop() {
        let (mut answers, mut edges) = (Vec::new(), BTreeSet::new());
        while !graph.contains_key(&state) {
            let mut pass = Pass { tree, memory: state.0.clone(), answers: &mut answers, asked: 0, events: Vec::new() };
            pass.let_time_pass();
            let (has_finished, mut past) = (pass.tick(0) != Running, state.1);
            let truths = [0, 1].map(|at| atoms[at].holds(&pass, &mut past[at]));
            edges.insert((truths, has_finished, (pass.memory, past)));
            while answers.pop_if(|last| last.0 + 1 == last.1).is_some() {}
            match answers.last_mut() {
                Some(last) => last.0 += 1,
                None => {
                    waiting.extend(edges.iter().map(|edge| edge.2.clone()));
                    graph.insert(state.clone(), std::mem::take(&mut edges));
                }
            }
        }
    }
    graph
}

/// How many more ticks a run from these states can take along the edges that it `may` take. `None` if there is no end.
fn longest<'g>(
    graph: &'g Graph,
    mut states: BTreeSet<&'g State>,
    may: impl Fn([bool; 2], bool) -> bool,
) -> Option<u64> {
    (0..=graph.len() as u64).find(|_| {
        let edges = states.iter().flat_map(|state| &graph[*state]).filter(|edge| may(edge.0, edge.1));
        states = edges.map(|edge| &edge.2).collect();
        states.is_empty()
    })
}

#[test]
fn verdicts_times_and_shortest_witnesses_match() {
    let mut verdicts: BTreeMap<(u64, bool), usize> = BTreeMap::new();
    for seed in 0..240 {
        let (mut rng, mut tree) = (Rng::with_seed(seed), Tree(Vec::new()));
        tree.grow(&mut rng, 3);
        let (atoms, within) = ([(); 2].map(|()| Atom::random(&mut rng, tree.0.len())), rng.u64(0..24));
        let start = (vec![(false, 0); tree.0.len()], [false; 2]);
        let (graph, [p, q]) = (explore(&tree, atoms, &start), atoms.map(Atom::text));
        let mut states = BTreeSet::from([&start]);
        let first_hit = (0..=graph.len() as u64).find(|_| {
            let edges: Vec<_> = states.iter().flat_map(|state| &graph[*state]).collect();
            states = edges.iter().map(|edge| &edge.2).collect();
            edges.iter().any(|edge| edge.0 == [true; 2])
        });
        let lasts = longest(&graph, [&start].into(), |_, has_finished| !has_finished);
        let triggered: BTreeSet<_> =
            graph.values().flatten().filter(|edge| edge.0 == [true, false]).map(|edge| &edge.2).collect();
        let waits = if triggered.is_empty() {
            Some(0)
        } else {
            longest(&graph, triggered, |[_, q], _| !q).map(|more| more + 1)
        };

        // The claim, whether it holds, and the proved time or the tick of the witness.
        let in_time = |ticks: Option<u64>| ticks.filter(|ticks| *ticks <= within);
        let (claim, holds, tick) = match seed % 6 {
            0 => (format!("avoids = '{p} and {q}'"), first_hit.is_none(), first_hit),
            1 => (
                format!("avoids = '{p} and {q}', during = {}", within / 8),
                first_hit.is_none_or(|hit| hit > within / 8),
                first_hit.filter(|hit| *hit <= within / 8),
            ),
            2 => ("finishes = true".to_owned(), lasts.is_some(), lasts),
            3 => (
                format!("finishes = true, within = {within}"),
                in_time(lasts).is_some(),
                in_time(lasts).or(Some(within)),
            ),
            4 => (format!("after = '{p}', reaches = '{q}'"), waits.is_some(), waits),
            _ => {
                (format!("after = '{p}', reaches = '{q}', within = {within}"), in_time(waits).is_some(), in_time(waits))
            }
        };
        let options = "free = true\ndriver = 'tickExactlyOnce'";
        let result = settled(&load(&tree.xml(0), options, &format!("horizon = 8\ncheck.it = {{ {claim} }}")).unwrap());
        let case = format!("seed {seed}: {}\n{result}", tree.xml(0));
        assert_eq!(result.verdict, if holds { Verdict::Proved } else { Verdict::Refuted }, "{case}");
        assert!(!holds || result.methods == [ProofMethod::Finite], "{case}");
        let found = result.witness.map(|witness| witness.ticks).or(result.proved_tau.map(|tau| tau as u64));
        assert!(tick.is_none() || tick == found, "{tick:?} for {case}");
        *verdicts.entry((seed % 6, holds)).or_default() += 1;
    }
    assert!(verdicts.len() == 12 && verdicts.values().all(|count| *count >= 2), "{verdicts:?}");
}
