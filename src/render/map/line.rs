//! The panels of a map over one variable.

use ndarray::Array2;

use super::panels::{
    finite_range, obstacle, operating_regions, other_outcomes, paint, statuses, verdicts, view_of_check,
};
use crate::analysis::Plane;
use crate::analysis::map::Layers;
use crate::render::plot::{Axis, GuideLine, Line, Marker, Markers, Panel, palette};

pub fn panels(layers: &Layers) -> Vec<Panel> {
    let Layers { plane, first_tick, .. } = layers;
    let variable = &plane.variables[plane.axes[0]];
    // The first panel gives all their range, which takes in the obstacle.
    let view = layers.check.as_ref().map_or(&first_tick.plane, |check| view_of_check(&first_tick.plane, check));
    let band = |name: &str| Panel::new(view.axis(0), Axis::rows([name]));
    let operating = if variable.is_discrete() {
        operating_regions(band("acting"), first_tick)
    } else {
        let unit = variable.unit.as_ref().map_or(String::new(), |unit| format!("{unit}/s"));
        let panel = Panel::new(plane.axis(0), Axis::new(format!("rate of {}", variable.name)).unit(&unit));
        let rates = first_tick.flow.iter().map(|(at, velocity)| [at[0], velocity[0]]);
        operating_regions(panel, first_tick)
            .layer(GuideLine::horizontal(0.0, palette::MUTED))
            .layer(Line::new(rates, palette::INK))
    };
    let time = match finite_range(&layers.time) {
        Some(_) => Panel::new(plane.axis(0), Axis::new("time to success").unit("s")),
        None => band("outcome"),
    };
    let time = curve(paint(time, &layers.outcome, plane, other_outcomes()), plane, &layers.time);
    let mut panels = vec![statuses(band("status"), first_tick), operating];
    let probability = |name: &str, shares, level: Option<f64>| {
        let rule = level.map(|level| GuideLine::horizontal(level, palette::FAILURE).label(format!("asked: {level}")));
        curve(Panel::new(plane.axis(0), Axis::new(name).range(-0.04, 1.04)).layers(rule), plane, shares)
    };
    match &layers.chance {
        None => panels.push(time),
        Some(chance) => {
            panels.push(probability("P(success)", &chance.success, chance.level.filter(|_| chance.held.is_none())));
            let mean_time = Panel::new(plane.axis(0), Axis::new("mean time").unit("s"));
            panels.extend(finite_range(&chance.mean_time).map(|_| curve(mean_time, plane, &chance.mean_time)));
        }
    }
    if let Some(check) = &layers.check {
        panels.push(match layers.chance.as_ref().and_then(|chance| Some((chance.held.as_ref()?, chance.level))) {
            Some((held, level)) => probability("P(claim holds)", held, level),
            None => paint(band("check"), &check.violated, plane, verdicts()),
        });
        panels.extend(check.obstacle.as_ref().map(|_| obstacle(band("obstacle"), check)));
        if let Some(margin) = check.margin.as_ref().filter(|margin| finite_range(margin).is_some()) {
            let panel = Panel::new(plane.axis(0), Axis::new("least margin"));
            panels.push(curve(panel.layer(GuideLine::horizontal(0.0, palette::FAILURE)), plane, margin));
        }
    }
    panels
}

/// A line through the values, and dots where a line would hide them or join what is discrete.
fn curve(panel: Panel, plane: &Plane, values: &Array2<f32>) -> Panel {
    let points: Vec<[f64; 2]> =
        values.indexed_iter().map(|((x, y), value)| [plane.centre([x, y])[0], f64::from(*value)]).collect();
    if plane.variables[plane.axes[0]].is_discrete() {
        return panel.layer(Markers::new(Marker::Dot, points, palette::SUCCESS));
    }
    let is_gap = |at: usize| points.get(at).is_none_or(|point| !point[1].is_finite());
    let alone = (0..points.len()).filter(|at| is_gap(at.wrapping_sub(1)) && is_gap(at + 1)).map(|at| points[at]);
    panel.layer(Markers::new(Marker::Dot, alone, palette::SUCCESS)).layer(Line::new(points, palette::SUCCESS))
}
