//! The layers of a view, as the page's scripts read them.
//!
//! A layer is a `grid` with either `keys`, which its cells index, or a colour `scale` for their numbers.

use ndarray::{Array2, ArrayView2, Slice};
use serde::Serialize;
use serde_json::{Value, json};

use super::view::rounded;
use crate::analysis::chatter::{BoundaryClass, Chatter};
use crate::analysis::map::{CheckLayers, Layers};
use crate::analysis::report::{Report, View};
use crate::analysis::{Outcome, Plane};
use crate::model::{Extent, Status};
use crate::render::plot::ColorScale;
use crate::render::plot::palette::{self, Color};

pub fn of(report: &Report, view: &View, is_main: bool) -> Vec<Value> {
    let layers = &view.layers;
    let mut all: Vec<Value> = probability(layers).into_iter().chain([outcome(layers)]).collect();
    all.extend(time(layers));
    all.push(acting(layers));
    if let Some(check) = &layers.check {
        all.push(violated(layers, check));
        all.extend(margin(layers, check));
    }
    all.extend(proved(view, report));
    all.extend(report.chatter.as_ref().filter(|_| is_main).and_then(|chatter| boundaries(&layers.plane, chatter)));
    all.extend(difference(view, &report.map.tree));
    all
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

fn scale(label: &str, [lo, hi]: [f64; 2], colors: &ColorScale) -> Value {
    const STEPS: u32 = 128;
    let color = |step| colors.color(lo + (hi - lo) * f64::from(step) / f64::from(STEPS)).0;
    json!({ "label": label, "range": [lo, hi], "colors": (0..=STEPS).map(color).collect::<Vec<_>>() })
}

fn seconds_scale(label: &str, longest: f64) -> Value {
    let longest = if longest > 0.0 { longest } else { 1.0 };
    scale(label, [0.0, longest], &ColorScale::sequential(label, 0.0, longest))
}

fn probability(layers: &Layers) -> Option<Value> {
    let chance = layers.chance.as_ref()?;
    let (shares, what) = chance.held.as_ref().map_or((&chance.success, "succeed"), |held| (held, "keep the claim"));
    let asked = chance.level.map(|level| format!(" The check asks for {level} over all starts.")).unwrap_or_default();
    Some(json!({
        "id": "probability",
        "title": "Probability",
        "caption": format!("The share of each start's runs that {what}.{asked} {}", layers.plane.caption("the mean")),
        "grid": grid(&layers.plane, shares.view(), |share| (!share.is_nan()).then(|| rounded(f64::from(*share), 4))),
        "scale": scale("probability", [0.0, 1.0], &ColorScale::sequential("", 0.0, 1.0)),
    }))
}

fn outcome(layers: &Layers) -> Value {
    let kinds = [
        ("success", palette::SUCCESS),
        ("failure", palette::FAILURE),
        ("running", palette::RUNNING),
        ("diverged", palette::DIVERGED),
    ];
    json!({
        "id": "outcome",
        "title": "Outcome",
        "caption": format!("How the run from each start ends. {}", layers.plane.caption("the worst outcome")),
        "grid": grid(&layers.plane, layers.outcome.view(), |outcome| outcome.map(|outcome| outcome as u8)),
        "keys": keys(kinds),
    })
}

fn time(layers: &Layers) -> Option<Value> {
    layers.outcome.iter().find(|outcome| **outcome == Some(Outcome::Success))?;
    let seconds = |time: &f32| (!time.is_nan()).then(|| rounded(f64::from(*time), 6));
    let caption = layers.plane.caption("the longest time");
    Some(json!({
        "id": "time",
        "title": "Time",
        "caption": format!("Seconds until Success; blank where that is not the outcome. {caption}"),
        "grid": grid(&layers.plane, layers.time.view(), seconds),
        "scale": seconds_scale("time to success (s)", layers.time.iter().filter_map(seconds).fold(0.0, f64::max)),
    }))
}

fn acting(layers: &Layers) -> Value {
    let tick = &layers.first_tick;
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
    })
}

fn violated(layers: &Layers, check: &CheckLayers) -> Value {
    let caption = layers.plane.caption("the worst");
    let obstacle = check.obstacle.as_ref();
    let cut =
        obstacle.and_then(|obstacle| obstacle.plane.held()).map(|held| format!(" The obstacle is cut at {held}."));
    json!({
        "id": "violated",
        "title": "Violations",
        "caption": format!("Whether a run from each start violates the check. {caption}{}", cut.unwrap_or_default()),
        "grid": grid(&layers.plane, check.violated.view(), |violated| violated.map(u8::from)),
        "keys": keys([("no violation seen", palette::SUCCESS.opacity(0.45)), ("violated", palette::FAILURE)]),
        "obstacle": obstacle.map(|obstacle| {
            grid(&obstacle.plane, thinned(&obstacle.plane, &obstacle.inside), |inside| inside.then_some(0))
        }),
    })
}

fn margin(layers: &Layers, check: &CheckLayers) -> Option<Value> {
    let margins = check.margin.as_ref()?;
    let finite = |margin: &f32| margin.is_finite().then(|| rounded(f64::from(*margin), 4));
    let limit = margins.iter().filter_map(finite).map(f64::abs).reduce(f64::max)?;
    let limit = if limit > 0.0 { limit } else { 1.0 };
    let caption = layers.plane.caption("the least margin");
    Some(json!({
        "id": "margin",
        "title": "Margin",
        "caption": format!("How far the run from each start stays from the obstacle; below 0 it enters. {caption}"),
        "grid": grid(&layers.plane, margins.view(), finite),
        "scale": scale("least margin", [-limit, limit], &ColorScale::diverging("", limit)),
    }))
}

fn proved(view: &View, report: &Report) -> Option<Value> {
    let ((plane, ticks), dt) = (view.proved.as_ref()?, report.exhibits.outline.model.as_ref()?.dt);
    let hidden = plane.held().map_or("", |_| " A cell counts only if that holds for all starts behind its centre.");
    Some(json!({
        "id": "proved",
        "title": "Proved region",
        "caption": format!("Starts that are certain to succeed, under any disturbances, and within how long.{hidden}"),
        "grid": grid(plane, ticks.view(), |ticks| ticks.map(|ticks| rounded(ticks as f64 * dt, 15))),
        "scale": seconds_scale("proved to succeed within (s)", report.proved.as_ref()?.tau.unwrap_or(0.0)),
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
    let (plane, changes) = (&view.layers.plane, view.difference.as_ref()?);
    let kinds = [
        ("both succeed", palette::FAINT),
        ("neither succeeds", palette::MUTED),
        ("gained", palette::SUCCESS),
        ("lost", palette::FAILURE),
    ];
    Some(json!({
        "id": "difference",
        "title": format!("Against {baseline}"),
        "caption": format!("Starts that this tree gains and loses against {baseline}. In a cell of several, a loss shows first."),
        "grid": grid(plane, changes.view(), |change| change.map(|change| change as u8)),
        "keys": keys(kinds),
    }))
}
