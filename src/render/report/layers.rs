//! The layers of a view, as the page's scripts read them.
//!
//! A layer is a `grid` with either `keys`, which its cells index, or a colour `scale` for their numbers. What it `says` of a
//! cell under the cursor is a phrase for each key, or one with `{}` for the number; for an empty cell it is `blank`.
//! A layer whose grid is not that of the starts has `cells` on theirs to say it of, so that one readout is about the same runs.

use ndarray::{Array2, ArrayView2, Slice};
use serde::Serialize;
use serde_json::{Value, json};

use super::runs::rounded;
use crate::analysis::Plane;
use crate::analysis::chatter::{BoundaryClass, Chatter};
use crate::analysis::map::{ChanceLayers, CheckLayers};
use crate::analysis::report::{Report, View};
use crate::model::{Extent, Status};
use crate::render::plot::ColorScale;
use crate::render::plot::palette::{self, Color};

pub fn of(report: &Report, view: &View, is_main: bool) -> Vec<Value> {
    let layers = &view.layers;
    let mut all: Vec<Value> = layers.chance.iter().flat_map(|chance| probabilities(&layers.plane, chance)).collect();
    all.push(outcome(view));
    all.extend(time(view));
    all.push(acting(view));
    if let Some(check) = &layers.check {
        all.push(violated(view, check));
        all.extend(margin(view, check));
    }
    all.extend(proved(view, report));
    all.extend(report.chatter.as_ref().filter(|_| is_main).and_then(|chatter| boundaries(&layers.plane, chatter)));
    all.extend(difference(view, &report.map.tree));
    all.extend(change_of_probability(view, &report.map.tree));
    all
}

/// The wording for a cell of one run, or that for a cell of several.
fn by_cell<T>(view: &View, one: T, several: T) -> T {
    if view.has_one_start_each && view.layers.chance.is_none() { one } else { several }
}

/// Cells with `y` varying fastest, over the box of `plane`.
fn grid<T, U: Serialize>(plane: &Plane, cells: ArrayView2<T>, value: impl Fn(&T) -> Option<U>) -> Value {
    let values: Vec<Option<U>> = cells.iter().map(value).collect();
    json!({ "edges": [plane.edges(0), plane.edges(1)], "shape": cells.shape(), "cells": values })
}

/// The middle one of every three cells along each continuous axis of a full-sized slice.
fn thinned<'a, T>(plane: &Plane, cells: &'a Array2<T>) -> ArrayView2<'a, T> {
    cells.slice_each_axis(|along| match plane.axes.get(along.axis.index()).map(|axis| &plane.starts.extents[*axis]) {
        Some(Extent::Range(_)) if plane.axes.len() == 2 => Slice::new(1, None, 3),
        _ => Slice::from(..),
    })
}

fn keys<S: Serialize>(keys: impl IntoIterator<Item = (S, Color)>) -> Vec<Value> {
    keys.into_iter().map(|(name, color)| json!({ "name": name, "color": color.0 })).collect()
}

fn finite(value: &f32) -> Option<f64> {
    value.is_finite().then(|| rounded(f64::from(*value), 6))
}

/// A scale from the least of the values to the greatest, or one about 0 if it is `signed`.
fn scale(label: &str, values: impl Iterator<Item = f64>, signed: bool) -> Option<Value> {
    const STEPS: u32 = 128;
    let [least, greatest] =
        values.map(|value| [value; 2]).reduce(|[lo, hi], [value, _]| [lo.min(value), hi.max(value)])?;
    let size = Some(greatest.max(-least)).filter(|size| *size > 0.0).unwrap_or(1.0);
    let ([lo, hi], colors) = match () {
        () if signed => ([-size, size], ColorScale::diverging("", size)),
        () if least < greatest => ([least, greatest], ColorScale::sequential("", least, greatest)),
        () => ([0.0, size], ColorScale::sequential("", 0.0, size)),
    };
    let color = |step| colors.color(lo + (hi - lo) * f64::from(step) / f64::from(STEPS)).0;
    Some(json!({ "label": label, "range": [lo, hi], "colors": (0..=STEPS).map(color).collect::<Vec<_>>() }))
}

fn probabilities(plane: &Plane, chance: &ChanceLayers) -> impl Iterator<Item = Value> {
    let (shares, what, of) = match &chance.held {
        Some(held) => (held, "keep the claim", "probability of the claim"),
        None => (&chance.success, "succeed", "probability of success"),
    };
    let asked = chance.level.map(|level| format!(" The check asks for {level} over all starts.")).unwrap_or_default();
    let caption = plane.caption("the mean");
    let probability = json!({
        "id": "probability",
        "title": "Probability",
        "caption": format!("The share of each start's runs that {what}.{asked} {caption}"),
        "grid": grid(plane, shares.view(), finite),
        "scale": scale(of, shares.iter().filter_map(finite), false),
        "says": format!("{of} {{}}"),
    });
    let mean_time = scale("mean time to success (s)", chance.mean_time.iter().filter_map(finite), false).map(|scale| {
        json!({
            "id": "mean-time",
            "title": "Mean time",
            "caption": format!("Seconds until Success, over the runs that succeed. {caption}"),
            "grid": grid(plane, chance.mean_time.view(), finite),
            "scale": scale,
            "says": "successes take {} s on average",
        })
    });
    [probability].into_iter().chain(mean_time)
}

fn outcome(view: &View) -> Value {
    let layers = &view.layers;
    let kinds = [
        ("success", palette::SUCCESS),
        ("failure", palette::FAILURE),
        ("running", palette::RUNNING),
        ("diverged", palette::DIVERGED),
    ];
    let several = ["all runs succeed", "some run fails", "some run is still going", "some run diverges"];
    json!({
        "id": "outcome",
        "title": "Outcome",
        "caption": format!("How the run from each start ends. {}", layers.plane.caption("the worst outcome")),
        "grid": grid(&layers.plane, layers.outcome.view(), |outcome| outcome.map(|outcome| outcome as u8)),
        "keys": keys(kinds),
        "says": by_cell(view, kinds.map(|kind| kind.0), several),
        "blank": "no sampled start",
    })
}

fn time(view: &View) -> Option<Value> {
    let layers = &view.layers;
    let caption = layers.plane.caption("the longest time");
    Some(json!({
        "id": "time",
        "title": "Time",
        "caption": format!("Seconds until Success; blank where that is not the outcome. {caption}"),
        "scale": scale("time to success (s)", layers.time.iter().filter_map(finite), false)?,
        "grid": grid(&layers.plane, layers.time.view(), finite),
        "says": by_cell(view, "after {} s", "the slowest after {} s"),
    }))
}

fn acting(view: &View) -> Value {
    let (tick, first) = (&view.layers.first_tick, &view.first_actions);
    let idle = [
        ("none: the root succeeds", palette::FAINT),
        ("none: the root fails", palette::MUTED),
        ("none: the root is running", palette::RUNNING.opacity(0.3)),
        ("none: the tick diverges", palette::DIVERGED),
    ];
    let kind = |status: &Option<Status>, acting: &Option<u16>| match (status, acting) {
        (Some(Status::Success), _) => 0,
        (Some(Status::Failure), _) => 1,
        (Some(Status::Running), None) => 2,
        (None, _) => 3,
        (Some(Status::Running), Some(group)) => idle.len() + usize::from(*group),
    };
    let kinds = ndarray::Zip::from(&tick.status).and(&tick.acting).map_collect(kind);
    let groups = tick.groups.iter().enumerate().map(|(at, name)| (name.as_str(), palette::category(at)));
    let cut = tick.plane.held().map(|held| format!(" This is the cut at {held}.")).unwrap_or_default();
    json!({
        "id": "acting",
        "title": "Acting leaf",
        "caption": format!("What acts in the first tick, with empty memory and nominal disturbances.{cut}"),
        "grid": grid(&tick.plane, thinned(&tick.plane, &kinds), |kind| Some(*kind)),
        "keys": keys(idle.into_iter().chain(groups)),
        "cells": first.cells.iter().collect::<Vec<_>>(),
        "says": first.names.iter().map(|name| format!("{name} acts first")).collect::<Vec<_>>(),
        // The picture is then of other runs than the map's, so it is read by itself.
        "apart": !view.has_one_start_each || view.summary.seed.is_some(),
    })
}

fn violated(view: &View, check: &CheckLayers) -> Value {
    let plane = &view.layers.plane;
    let obstacle = check.obstacle.as_ref();
    let cut =
        obstacle.and_then(|obstacle| obstacle.plane.held()).map(|held| format!(" The obstacle is cut at {held}."));
    let which = match view.summary.seed {
        Some(_) => "random ",
        None if view.has_other_runs => "nominal ",
        None => "",
    };
    let kept = format!("no violation in the {which}{}", by_cell(view, "run", "runs"));
    let witness = view.runs.first().filter(|run| run.is_witness);
    let mut cells = check.violated.mapv(|violated| violated.map(u8::from));
    if let Some(cell) = witness.and_then(|run| plane.cell(&run.start)).filter(|cell| cells[*cell] != Some(1)) {
        cells[cell] = Some(2);
    }
    // Beside a witness, runs that keep the claim must not look like good news.
    let calm = if witness.is_some() { palette::MUTED.opacity(0.25) } else { palette::SUCCESS.opacity(0.45) };
    let caption = plane.caption("the worst");
    json!({
        "id": "violated",
        "title": "Violations",
        "caption": format!("Whether a run from each start violates the check. {caption}{}", cut.unwrap_or_default()),
        "grid": grid(plane, cells.view(), |kind| *kind),
        "keys": keys([(&*kept, calm), ("violated", palette::FAILURE), ("violated by the witness", palette::FAILURE)]),
        "says": [
            &*kept,
            by_cell(view, "violates the check", "some run violates the check"),
            "the witness, another run, starts in this cell and violates the check",
        ],
        "obstacle": obstacle.filter(|obstacle| obstacle.inside.iter().any(|inside| *inside)).map(|obstacle| {
            grid(&obstacle.plane, thinned(&obstacle.plane, &obstacle.inside), |inside| inside.then_some(0))
        }),
    })
}

fn margin(view: &View, check: &CheckLayers) -> Option<Value> {
    let (plane, margins) = (&view.layers.plane, check.margin.as_ref()?);
    let finite = |margin: &f32| finite(margin).map(|margin| rounded(margin, 4));
    let caption = plane.caption("the least margin");
    Some(json!({
        "id": "margin",
        "title": "Margin",
        "caption": format!("How far the run from each start stays from the obstacle; below 0 it enters. {caption}"),
        "scale": scale("least margin", margins.iter().filter_map(finite), margins.iter().any(|margin| *margin < 0.0))?,
        "grid": grid(plane, margins.view(), finite),
        "says": "least margin {}",
    }))
}

fn proved(view: &View, report: &Report) -> Option<Value> {
    let (proved, clock) = (view.proved.as_ref()?, report.exhibits.model.clock());
    let ((plane, ticks), seconds) = (&proved.picture, |ticks: &Option<u64>| ticks.map(|ticks| clock.seconds(ticks)));
    // The greatest bound may be that of a box too small to draw.
    let bounds = ticks.iter().filter_map(seconds).chain(report.proved.as_ref()?.tau);
    let hidden = plane.held().map_or("", |_| " A cell counts only if that holds for all starts behind its centre.");
    Some(json!({
        "id": "proved",
        "title": "Proved region",
        "caption": format!("Starts that are certain to succeed, under any disturbances, and within how long.{hidden}"),
        "scale": scale("proved to succeed within (s)", bounds, false)?,
        "grid": grid(plane, ticks.view(), seconds),
        "cells": proved.cells.iter().map(seconds).collect::<Vec<_>>(),
        "says": "proved within {} s",
        "blank": if view.has_one_start_each { "not proved" } else { "not proved for the whole cell" },
    }))
}

/// Marks in place of a grid. The page draws them over the acting leaves.
fn boundaries(plane: &Plane, chatter: &Chatter) -> Option<Value> {
    const MOST_OF_A_CLASS: usize = 3000;
    let classes = [
        (BoundaryClass::Undecided, "undecided", palette::MUTED),
        (BoundaryClass::Crossing, "crossing", palette::SUCCESS),
        (BoundaryClass::Repelling, "repelling", palette::category(2)),
        (BoundaryClass::Chattering, "chattering", palette::FAILURE),
    ];
    let marks = classes.map(|(class, ..)| {
        let samples = chatter.boundaries.iter().flat_map(|boundary| &boundary.samples);
        let points: Vec<_> = samples.filter(|sample| sample.class == class).collect();
        let step = points.len().div_ceil(MOST_OF_A_CLASS).max(1);
        points.iter().step_by(step).map(|point| plane.point(&point.state.to_vec())).collect::<Vec<_>>()
    });
    let projected = if plane.variables.len() > plane.axes.len() { ", projected onto these axes" } else { "" };
    (!chatter.boundaries.is_empty()).then(|| {
        json!({
            "id": "boundaries",
            "title": "Chattering boundaries",
            "caption": format!("Points at which the acting leaves change{projected}. Where the two sides push \
                towards each other, the tree chatters."),
            "marks": marks,
            "keys": keys(classes.map(|(_, name, color)| (name, color))),
        })
    })
}

fn difference(view: &View, baseline: &str) -> Option<Value> {
    let (plane, changes) = (&view.layers.plane, view.difference.as_ref()?.successes.as_ref()?);
    let kinds = [
        ("both succeed", palette::FAINT),
        ("neither succeeds", palette::MUTED),
        ("gained", palette::SUCCESS),
        ("lost", palette::FAILURE),
    ];
    let several =
        ["both trees succeed", "from some start neither tree succeeds", "some start is gained", "some start is lost"];
    Some(json!({
        "id": "difference",
        "title": format!("Against {baseline}"),
        "caption": format!("Starts that this tree gains and loses against {baseline}. In a cell of several, a loss shows first."),
        "grid": grid(plane, changes.view(), |change| change.map(|change| change as u8)),
        "keys": keys(kinds),
        "says": by_cell(view, kinds.map(|kind| kind.0), several),
    }))
}

fn change_of_probability(view: &View, baseline: &str) -> Option<Value> {
    let changes = view.difference.as_ref()?.probability.as_ref()?;
    let change = |change: &f64| change.is_finite().then(|| rounded(*change, 4));
    Some(json!({
        "id": "difference",
        "title": format!("Against {baseline}"),
        "caption": format!("How much more often this tree succeeds than {baseline}, under the same draws."),
        "scale": scale("change in the probability of success", changes.iter().filter_map(change), true)?,
        "grid": grid(&view.layers.plane, changes.view(), change),
        "says": "a change of {} in the probability",
    }))
}
