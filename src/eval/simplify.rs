//! Shortens the paths through a program without changing what it computes.

use super::{Block, Exit, Label, Program, Step};
use crate::expr::{Choice, Node};

/// Each round exposes more to the next; a handful reaches the end for any tree.
const ROUNDS: usize = 8;

pub fn simplify(program: &mut Program, exported: &[Choice]) {
    for _ in 0..ROUNDS {
        let size = |program: &Program| program.blocks.len() + program.steps().count();
        let before = size(program);
        thread_jumps(&mut program.blocks);
        drop_unreached(&mut program.blocks);
        join_chains(&mut program.blocks);
        drop_unread_choices(program, exported);
        drop_impossible_cases(program);
        drop_unreached(&mut program.blocks);
        if size(program) == before {
            break;
        }
    }
}

/// Leads each exit past empty blocks, and past switches on a choice that its own block made.
fn thread_jumps(blocks: &mut [Block]) {
    for at in (0..blocks.len()).rev() {
        let chosen = |wanted: Choice| {
            blocks[at].steps.iter().rev().find_map(|step| match step {
                Step::Choose(choice, value) if *choice == wanted => Some(*value),
                _ => None,
            })
        };
        let decided = |exit: &Exit| match exit {
            Exit::Jump(to) => Some(*to),
            Exit::Switch { choice, cases, otherwise } => {
                chosen(*choice).map(|value| Exit::case(cases, *otherwise, Some(value)))
            }
            _ => None,
        };
        let mut exit = decided(&blocks[at].exit).map_or_else(|| blocks[at].exit.clone(), Exit::Jump);
        exit.retarget(|mut to| {
            while let Some(further) =
                decided(&blocks[to.0].exit).filter(|further| *further > to && blocks[to.0].steps.is_empty())
            {
                to = further;
            }
            to
        });
        // A branch with one target stays: its condition may be undefined, which a proof must see.
        if let Exit::Switch { cases, otherwise, .. } = &mut exit {
            cases.retain(|case| case.1 != *otherwise);
            if cases.is_empty() {
                exit = Exit::Jump(*otherwise);
            }
        }
        blocks[at].exit = exit;
    }
}

/// Moves a block to the end of the only block that leads to it.
fn join_chains(blocks: &mut [Block]) {
    let mut entries = vec![0usize; blocks.len()];
    blocks.iter().flat_map(|block| block.exit.targets()).for_each(|to| entries[to.0] += 1);
    for at in 0..blocks.len() {
        while let Exit::Jump(to) = blocks[at].exit {
            // Moving the end of a loop would turn its backward branch into a forward one.
            if to.0 <= at || entries[to.0] != 1 || blocks[to.0].exit.targets().iter().any(|next| *next <= to) {
                break;
            }
            let tail = std::mem::replace(&mut blocks[to.0], Block { steps: Vec::new(), exit: Exit::Next });
            blocks[at].steps.extend(tail.steps);
            blocks[at].exit = tail.exit;
        }
    }
}

fn drop_unreached(blocks: &mut Vec<Block>) {
    let mut reached = vec![false; blocks.len()];
    let mut waiting = vec![Label(0)];
    while let Some(Label(at)) = waiting.pop() {
        if !std::mem::replace(&mut reached[at], true) {
            waiting.extend(blocks[at].exit.targets());
        }
    }
    let renumbered: Vec<usize> =
        reached.iter().scan(0, |kept, reached| Some(std::mem::replace(kept, *kept + usize::from(*reached)))).collect();
    let mut reached = reached.into_iter();
    blocks.retain(|_| reached.next() == Some(true));
    blocks.iter_mut().for_each(|block| block.exit.retarget(|to| Label(renumbered[to.0])));
}

/// Drops a choice that is made where no block still to come can read it.
fn drop_unread_choices(program: &mut Program, exported: &[Choice]) {
    let Program { graph, blocks } = program;
    let mut read_anywhere = vec![false; graph.choice_count()];
    let mut read_outside = read_anywhere.clone();
    exported.iter().for_each(|choice| read_outside[choice.index()] = true);
    let mut leads_to_reader = Vec::new();
    for block in blocks.iter() {
        let tested = graph.walk(block.expressions().filter(|id| graph.reads(*id) & Choice::BIT != 0));
        let mut read: Vec<Choice> = tested
            .into_iter()
            .filter_map(|id| if let Node::Chosen(choice, _) = graph.node(id) { Some(choice) } else { None })
            .collect();
        if let Exit::Switch { choice, .. } = block.exit {
            read.push(choice);
        }
        read.iter().for_each(|choice| read_anywhere[choice.index()] = true);
        leads_to_reader.push(!read.is_empty());
    }
    for at in (0..blocks.len()).rev() {
        leads_to_reader[at] |= blocks[at].exit.targets().iter().any(|to| to.0 <= at || leads_to_reader[to.0]);
    }
    for (block, may_be_read) in blocks.iter_mut().zip(leads_to_reader) {
        block.steps.retain(|step| match step {
            Step::Choose(choice, _) => read_outside[choice.index()] || (may_be_read && read_anywhere[choice.index()]),
            _ => true,
        });
    }
}

fn drop_impossible_cases(program: &mut Program) {
    let made: rustc_hash::FxHashSet<(Choice, u32)> = program
        .steps()
        .filter_map(|step| if let Step::Choose(choice, value) = step { Some((*choice, *value)) } else { None })
        .collect();
    for block in &mut program.blocks {
        if let Exit::Switch { choice, cases, .. } = &mut block.exit {
            cases.retain(|case| made.contains(&(*choice, case.0)));
        }
    }
}
