//! A recursive tick that follows the words of the manual, and shares no code with btspace.

use btspace::Status::{self, Failure, Running, Success};
use btspace::{Integrator, Outcome};

use super::random::{DT, ELAPSED, HORIZON, INPUT, Kind, MODE, Motion, Number, Tree, Values, World};

/// A node's memory, and that of its children. The default is empty.
#[derive(Clone, Default)]
pub struct Memory {
    /// The Running child, the results counted, or the ticks spent.
    count: u32,
    /// What the node returned, if its MemoryParallel parent keeps that.
    kept: Option<Status>,
    children: Vec<Memory>,
}

/// An acting leaf, and the ticks for which it has been Running.
type Actor = (usize, u32);

/// One run. Its methods return `None` where it diverges.
pub struct Naive<'a> {
    world: &'a World,
    tree: &'a Tree,
    memory: Memory,
    pub state: [f64; 4],
}

pub struct Ending {
    pub outcome: Outcome,
    pub ticks: u32,
    pub switches: u64,
}

impl<'a> Naive<'a> {
    pub fn new(world: &'a World, tree: &'a Tree, state: [f64; 4]) -> Self {
        Self { world, tree, memory: Memory::default(), state }
    }

    pub fn run(&mut self) -> Ending {
        let (mut switches, mut last) = (0, None);
        for ticks in 0.. {
            let ending = |outcome, ticks| Ending { outcome, ticks, switches };
            let actors = match self.decide() {
                None => return ending(Outcome::Diverged, ticks),
                Some((Success, _)) => return ending(Outcome::Success, ticks),
                Some((Failure, _)) => return ending(Outcome::Failure, ticks),
                Some((Running, actors)) => actors,
            };
            let leaves: Vec<usize> = actors.iter().map(|actor| actor.0).collect();
            switches += u64::from(last.replace(leaves.clone()).is_some_and(|last| last != leaves));
            if ticks == HORIZON {
                break;
            }
            if self.advance(&actors).is_none() {
                return Ending { outcome: Outcome::Diverged, ticks: ticks + 1, switches };
            }
        }
        Ending { outcome: Outcome::Running, ticks: HORIZON, switches }
    }

    pub fn decide(&mut self) -> Option<(Status, Vec<Actor>)> {
        let mut memory = std::mem::take(&mut self.memory);
        let result = self.tick(self.tree, &mut memory);
        self.memory = memory;
        result
    }

    fn tick(&mut self, node: &Tree, memory: &mut Memory) -> Option<(Status, Vec<Actor>)> {
        memory.children.resize(node.children.len(), Memory::default());
        let (status, actors) = match node.kind {
            Kind::Leaf(leaf) => self.leaf(leaf, memory)?,
            Kind::Sequence => self.chain(node, memory, Success, 0)?,
            Kind::Fallback => self.chain(node, memory, Failure, 0)?,
            Kind::MemorySequence => self.chain(node, memory, Success, memory.count as usize)?,
            Kind::MemoryFallback => self.chain(node, memory, Failure, memory.count as usize)?,
            Kind::Parallel(needed) => self.parallel(node, memory, needed, false)?,
            Kind::MemoryParallel(needed) => self.parallel(node, memory, needed, true)?,
            decorator => {
                let (status, actors) = self.tick(&node.children[0], &mut memory.children[0])?;
                (decorate(decorator, status, &mut memory.count), actors)
            }
        };
        if status != Running {
            *memory = Memory::default();
        }
        Some((status, actors))
    }

    fn leaf(&mut self, index: usize, memory: &mut Memory) -> Option<(Status, Vec<Actor>)> {
        let (leaf, ticks) = (&self.world.leaves[index], memory.count);
        let values = with(self.state, f64::NAN, ticks);
        let status = leaf.status(&values)?;
        match status {
            Running => memory.count += 1,
            _ => {
                let effects = &leaf.effects[usize::from(status == Failure)];
                effects.iter().for_each(|(variable, number)| self.state[*variable] = number.value(&values));
            }
        }
        let acts = status != Failure || leaf.is_closure;
        self.is_valid().then(|| (status, if acts { vec![(index, ticks)] } else { Vec::new() }))
    }

    fn chain(
        &mut self,
        node: &Tree,
        memory: &mut Memory,
        goes_on: Status,
        first: usize,
    ) -> Option<(Status, Vec<Actor>)> {
        let mut at = first;
        loop {
            let result = self.tick(&node.children[at], &mut memory.children[at])?;
            if result.0 != goes_on || at + 1 == node.children.len() {
                memory.count = at as u32;
                memory.children.truncate(at + 1);
                return Some(result);
            }
            at += 1;
        }
    }

    fn parallel(
        &mut self,
        node: &Tree,
        memory: &mut Memory,
        needed: usize,
        keeps: bool,
    ) -> Option<(Status, Vec<Actor>)> {
        let (mut statuses, mut actors) = (Vec::new(), Vec::new());
        for (child, memory) in node.children.iter().zip(&mut memory.children) {
            let (status, acting) = match memory.kept {
                Some(status) => (status, Vec::new()),
                None => self.tick(child, memory)?,
            };
            memory.kept = (keeps && status != Running).then_some(status);
            statuses.push(status);
            actors.extend(acting);
        }
        let count = |wanted| statuses.iter().filter(|status| **status == wanted).count();
        let fails = if keeps { count(Running) == 0 } else { count(Failure) > statuses.len() - needed };
        let status = match count(Success) >= needed {
            true => Success,
            false if fails => Failure,
            false => Running,
        };
        Some((status, actors))
    }

    pub fn advance(&mut self, actors: &[Actor]) -> Option<()> {
        let (world, before) = (self.world, self.state);
        let mut motions: Vec<(&Motion, u32)> =
            actors.iter().map(|(i, ticks)| (&world.leaves[*i].motion, *ticks)).collect();
        motions.push((&world.plant, 0));
        let set =
            motions.iter().find_map(|(motion, ticks)| Some(motion.set.as_ref()?.value(&with(before, 0.0, *ticks))));
        let input = set.unwrap_or(World::DEFAULT_INPUT);
        // For each variable, the first motion that names it: whether by `rate`, how, and on which clock.
        let rules: [Option<(bool, &Number, u32)>; 4] = std::array::from_fn(|variable| {
            motions.iter().find_map(|(motion, ticks)| {
                let writes =
                    motion.next.iter().map(|next| (false, next)).chain(motion.rate.iter().map(|rate| (true, rate)));
                writes.filter(|write| write.1.0 == variable).map(|(is_rate, write)| (is_rate, &write.1, *ticks)).next()
            })
        });
        let slope = |x: [f64; 4]| {
            rules.map(|rule| rule.filter(|rule| rule.0).map_or(0.0, |rule| rule.1.value(&with(x, input, rule.2))))
        };
        let along = |x: [f64; 4], step: f64, slope: [f64; 4]| std::array::from_fn(|i| x[i] + step * slope[i]);
        let h = DT / f64::from(world.substeps);
        for _ in 0..world.substeps {
            let (x, k1) = (self.state, slope(self.state));
            self.state = if world.integrator == Integrator::Euler {
                along(x, h, k1)
            } else {
                let k2 = slope(along(x, h / 2.0, k1));
                let k3 = slope(along(x, h / 2.0, k2));
                let k4 = slope(along(x, h, k3));
                along(x, h / 6.0, std::array::from_fn(|i| k1[i] + 2.0 * k2[i] + 2.0 * k3[i] + k4[i]))
            };
        }
        for (value, rule) in self.state.iter_mut().zip(rules) {
            if let Some((false, next, ticks)) = rule {
                *value = next.value(&with(before, input, ticks));
            }
        }
        self.state[1] = (self.state[1] + 1.0).rem_euclid(2.0) - 1.0;
        self.state[2] = self.state[2].clamp(-1.0, 1.0);
        self.is_valid().then_some(())
    }

    fn is_valid(&self) -> bool {
        self.state.iter().all(|value| value.is_finite()) && [0.0, 1.0, 2.0].contains(&self.state[MODE])
    }
}

fn with(state: [f64; 4], input: f64, ticks: u32) -> Values {
    let mut values = [0.0; 6];
    values[..4].copy_from_slice(&state);
    (values[INPUT], values[ELAPSED]) = (input, f64::from(ticks) * DT);
    values
}

fn decorate(kind: Kind, child: Status, count: &mut u32) -> Status {
    match (kind, child) {
        (Kind::Invert | Kind::ForceFailure, Success) => Failure,
        (Kind::Invert | Kind::ForceSuccess, Failure) => Success,
        (Kind::Loop, Success) => Running,
        (Kind::Repeat(times), Success) | (Kind::Retry(times), Failure) => {
            *count += 1;
            if *count == times { child } else { Running }
        }
        (Kind::Timeout(hundredths), Running) => {
            let passed = std::mem::replace(count, *count + 1) * 10;
            if passed >= hundredths { Failure } else { Running }
        }
        _ => child,
    }
}
