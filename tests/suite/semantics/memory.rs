//! Clocks, counters and loops, on cases small enough to follow tick by tick.

use btspace::Outcome::{self, Failure, Running, Success};
use btspace::Sampling;

use crate::support::{example, model};

/// The outcome and ticks of a tree whose ticks last 0.1 s, and in which `k` counts them.
fn run(trees: &str) -> (Outcome, u32) {
    let text = format!(
        "dt = 0.1\nhorizon = 3\n[state]\nk = {{ range = [0, 1], start = 0 }}\n[plant]\nnext.k = 'k + 1'\n\
         [leaf.Wait]\nargs = ['t']\nsuccess = 'elapsed >= t'\n[leaf.Outlast]\nargs = ['t']\nsuccess = 'elapsed > t'\n\
         [leaf.If]\nargs = ['p']\ncondition = 'p'\n[leaf.Idle]\n[tree]\npause = 'Wait(0.2)'\nmain = '{trees}'"
    );
    let map = model(&text).default_tree().map(&Sampling::new()).unwrap();
    (map.outcome.first().unwrap().unwrap(), *map.ticks.first().unwrap())
}

#[test]
fn durations_are_whole_ticks() {
    assert_eq!(run("Wait(0)"), (Success, 0));
    assert_eq!(run("Wait(0.3)"), (Success, 3));
    assert_eq!(run("Wait(0.25)"), (Success, 3));
    assert_eq!(run("Outlast(0.3)"), (Success, 4));
    assert_eq!(run("Outlast(0.25)"), (Success, 3));
    assert_eq!(run("Timeout(0.3, Idle)"), (Failure, 3));
    assert_eq!(run("Timeout(0.21, Idle)"), (Failure, 3));
    assert_eq!(run("Timeout(0.3, Wait(0.3))"), (Success, 3));
}

#[test]
fn each_use_of_a_tree_has_its_own_memory() {
    assert_eq!(run("MemorySequence(pause, pause)"), (Success, 4));
    // The first pause starts again on the tick after it succeeds, which clears the second.
    assert_eq!(run("Sequence(pause, pause)"), (Running, 30));
}

#[test]
fn a_tick_that_does_not_reach_a_node_clears_it() {
    assert_eq!(run("Sequence(Fallback(If(k != 2), Idle), Wait(0.3))"), (Success, 6));
}

#[test]
fn counters_take_one_child_tick_a_tick() {
    assert_eq!(run("Repeat(3, If(true))"), (Success, 2));
    assert_eq!(run("Repeat(3, pause)"), (Success, 8));
    assert_eq!(run("Repeat(5, If(k < 2))"), (Failure, 2));
    assert_eq!(run("Retry(3, If(k == 2))"), (Success, 2));
    assert_eq!(run("Retry(3, If(k == 3))"), (Failure, 2));
}

#[test]
fn a_memory_parallel_keeps_results_and_fails_only_when_nothing_runs() {
    assert_eq!(run("MemoryParallel(2, If(k == 0), pause)"), (Success, 2));
    assert_eq!(run("Parallel(2, If(k == 0), pause)"), (Failure, 1));
    assert_eq!(run("MemoryParallel(2, If(false), pause)"), (Failure, 2));
}

/// Each task runs a body in each of two ticks, and a third tick ends its round. The third `Post` fails.
#[test]
fn the_do_while_loop_runs_three_tasks_and_six_bodies() {
    let trace = example("loops").default_tree().simulate(&Sampling::new()).unwrap();
    assert_eq!((trace.final_state["tasks"], trace.final_state["bodies"]), (3.0, 6.0));
    assert_eq!((trace.outcome, trace.ticks), (Failure, 8));
}

/// A row takes a tick for each tile, and one to find that none is left. An odd floor has one more black tile.
#[test]
fn nested_loops_with_an_if_paint_a_chequered_floor() {
    for (rows, columns) in [(0, 4), (1, 1), (2, 4), (3, 3), (5, 5)] {
        let tree = example("control_flow").with_params([("columns", columns)]).unwrap().default_tree();
        let trace = tree.simulate(&Sampling::new().at("rows", rows)).unwrap();
        assert_eq!((trace.outcome, trace.ticks), (Success, u64::from(rows * (columns + 1))));
        let tiles: u32 = rows * columns;
        assert_eq!(
            [trace.final_state["black"], trace.final_state["white"]],
            [tiles.div_ceil(2), tiles / 2].map(f64::from)
        );
    }
}
