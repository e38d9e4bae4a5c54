//! The panels of a map over two variables, and the colours that they share with line plots.

use ndarray::Array2;

use crate::analysis::map::{CheckLayers, FirstTick, Layers, Path};
use crate::analysis::{Outcome, Plane};
use crate::model::Status;
use crate::render::plot::{Arrows, Color, ColorScale, Line, Marker, Markers, Panel, Raster, palette};

/// The usual yellow of Running would pass for the slow end of the time scale.
const UNFINISHED: Color = Color::hex(0xBBBBBB);

/// The values that a layer can hold, with their names and colours.
pub type Legend<T> = Vec<(T, String, Color)>;

/// Where a tree `only_runs`, its status and its region of attraction would be blank, so they are left out.
pub fn panels(layers: &Layers, only_runs: bool) -> Vec<Panel> {
    let Layers { plane, first_tick, .. } = layers;
    let view = &first_tick.plane;
    let status = statuses(view.panel(), first_tick).title("Status of the root");
    let operating = operating_regions(view.panel(), first_tick).title("Operating regions and flow");
    let operating = operating.layer(Arrows::new(first_tick.flow.iter().copied(), palette::INK));
    let ([left, right], [bottom, top]) = (plane.edges(0), plane.edges(1));
    let starts = ([view.edges(0), view.edges(1)] != [[left, right], [bottom, top]]).then(|| {
        let corners = [[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]];
        Line::new(corners, palette::INK).dashed().width(1.0).label("range of the starts")
    });
    let mut panels = match only_runs {
        true => vec![operating.layers(starts)],
        false => vec![status.layers(starts.clone()), operating.layers(starts)],
    };
    match &layers.chance {
        _ if only_runs => {}
        None => panels.push(attraction(layers)),
        Some(chance) => {
            let level = chance.level.filter(|_| chance.held.is_none());
            panels.push(probability(plane, "Probability of success", &chance.success, level));
            panels.extend(finite_range(&chance.mean_time).map(|range| {
                let scale = ColorScale::fitted("mean time to success (s)", range);
                heat(plane.panel().title("Mean time to success"), &chance.mean_time, plane, scale)
            }));
        }
    }
    if let Some(check) = &layers.check {
        panels.push(match layers.chance.as_ref().and_then(|chance| Some((chance.held.as_ref()?, chance.level))) {
            Some((held, level)) => probability(plane, "Probability that the claim holds", held, level),
            None => violations(plane, check),
        });
        panels.extend(margins(plane, check));
    }
    panels
}

/// Paints the cells that the legend names, and adds the entries that occur.
pub fn paint<T: PartialEq>(panel: Panel, cells: &Array2<T>, plane: &Plane, legend: Legend<T>) -> Panel {
    let raster = Raster::colored(cells, |cell| legend.iter().find(|entry| entry.0 == *cell).map(|entry| entry.2));
    let occurring = legend.into_iter().filter(|entry| cells.iter().any(|cell| *cell == entry.0));
    panel.layer(placed(raster, plane)).keys(occurring.map(|(_, name, color)| (name, color)))
}

fn placed(raster: Raster, plane: &Plane) -> Raster {
    if plane.axes.len() == 2 { raster.over(plane.edges(0), plane.edges(1)) } else { raster.across(plane.edges(0)) }
}

pub fn status_legend() -> Legend<Option<Status>> {
    vec![
        (Some(Status::Success), "Success".into(), palette::SUCCESS),
        (Some(Status::Failure), "Failure".into(), palette::FAILURE),
        (Some(Status::Running), "Running".into(), palette::RUNNING),
        (None, "diverges".into(), palette::DIVERGED),
    ]
}

pub fn statuses(panel: Panel, first_tick: &FirstTick) -> Panel {
    paint(panel, &first_tick.status, &first_tick.plane, status_legend())
}

/// Pale, so that arrows and lines show on every colour.
pub fn operating_color(group: usize) -> Color {
    palette::category(group).mix(palette::WHITE, 0.35)
}

pub fn operating_regions(panel: Panel, first_tick: &FirstTick) -> Panel {
    let raster = Raster::colored(&first_tick.acting, |group| {
        Some(group.map_or(palette::WHITE, |group| operating_color(group.into())))
    });
    let none = first_tick.acting.iter().any(Option::is_none).then_some(("no action", palette::WHITE));
    panel
        .layer(placed(raster, &first_tick.plane))
        .keys(first_tick.groups.iter().enumerate().map(|(group, name)| (name, operating_color(group))))
        .keys(none)
}

pub fn other_outcomes() -> Legend<Option<Outcome>> {
    vec![
        (Some(Outcome::Failure), "fails".into(), palette::FAILURE),
        (Some(Outcome::Running), "does not finish".into(), UNFINISHED),
        (Some(Outcome::Diverged), "diverges".into(), palette::DIVERGED.mix(palette::category(3), 0.8)),
    ]
}

pub fn verdicts() -> Legend<Option<bool>> {
    vec![
        (Some(false), "no violation".into(), palette::SUCCESS.mix(palette::WHITE, 0.6)),
        (Some(true), "violates the check".into(), palette::FAILURE),
    ]
}

pub fn obstacle_legend() -> Legend<bool> {
    vec![(true, "obstacle".into(), palette::INK.opacity(0.6))]
}

pub fn obstacle(panel: Panel, check: &CheckLayers) -> Panel {
    match &check.obstacle {
        Some(obstacle) => paint(panel, &obstacle.inside, &obstacle.plane, obstacle_legend()),
        None => panel,
    }
}

/// The least and the greatest finite value, if there is any.
pub fn finite_range(values: &Array2<f32>) -> Option<[f64; 2]> {
    let finite = || values.iter().copied().filter(|value| value.is_finite());
    Some([finite().reduce(f32::min)?, finite().reduce(f32::max)?].map(f64::from))
}

fn heat(panel: Panel, values: &Array2<f32>, plane: &Plane, scale: ColorScale) -> Panel {
    panel.layer(placed(Raster::colored(values, |value| Some(scale.color(f64::from(*value)))), plane)).color_bar(scale)
}

/// A heat map of probabilities, with the edge of the cells that reach `level`.
fn probability(plane: &Plane, title: &str, shares: &Array2<f32>, level: Option<f64>) -> Panel {
    let [lo, hi] = finite_range(shares).filter(|[lo, hi]| lo < hi).unwrap_or([0.0, 1.0]);
    let panel = heat(plane.panel().title(title), shares, plane, ColorScale::sequential("probability", lo, hi));
    let contour = level.and_then(|level| {
        let reaching = shares.mapv(|share| share >= level as f32);
        let label = format!("edge of probability ≥ {level}");
        reaching
            .iter()
            .any(|reaches| *reaches)
            .then(|| placed(Raster::outline(&reaching, palette::FAILURE, label), plane))
    });
    panel.layers(contour)
}

fn attraction(layers: &Layers) -> Panel {
    let Layers { plane, outcome, time, slowest, .. } = layers;
    let mut panel = paint(plane.panel().title("Region of attraction"), outcome, plane, other_outcomes());
    if let Some(range) = finite_range(time) {
        panel = heat(panel, time, plane, ColorScale::fitted("time to success (s)", range));
    }
    slowest.iter().fold(panel, |panel, path| run(panel, plane, path, "slowest run"))
}

/// The plane that takes in both the starts and the obstacle.
pub fn view_of_check<'a>(starts: &'a Plane, check: &'a CheckLayers) -> &'a Plane {
    check.obstacle.as_ref().map_or(starts, |obstacle| &obstacle.plane)
}

fn violations(plane: &Plane, check: &CheckLayers) -> Panel {
    let view = view_of_check(plane, check);
    let panel = obstacle(paint(view.panel().title("Starts of the check"), &check.violated, plane, verdicts()), check);
    let name = if check.margin.is_some() { "worst run" } else { "a violating run" };
    check.worst.iter().fold(panel, |panel, path| run(panel, plane, path, name))
}

fn margins(plane: &Plane, check: &CheckLayers) -> Option<Panel> {
    let margin = check.margin.as_ref()?;
    let scale = ColorScale::of_margins("margin", finite_range(margin)?);
    let mut panel = heat(
        view_of_check(plane, check).panel().title("Least margin of the run from each start"),
        margin,
        plane,
        scale,
    );
    if let Some(obstacle) = check.obstacle.as_ref().filter(|obstacle| obstacle.inside.iter().any(|inside| *inside)) {
        panel = panel
            .layer(placed(Raster::outline(&obstacle.inside, palette::INK, "edge of the obstacle"), &obstacle.plane));
    }
    Some(panel)
}

/// A dark line with a light rim, which shows on any background.
fn run(panel: Panel, plane: &Plane, path: &Path, name: &str) -> Panel {
    let line = path.line(plane);
    let start = Markers::new(Marker::Star, [line[0]], palette::INK).label("its start");
    let closest = path.closest.map(|tick| {
        Markers::new(Marker::Cross, [plane.point(&path.states[tick])], palette::INK).label("its least margin")
    });
    let name = if path.is_cut_short { format!("{name}, cut short") } else { name.to_owned() };
    panel
        .layer(Line::new(line.iter().copied(), palette::WHITE).width(3.0))
        .layer(Line::new(line, palette::INK).width(1.25).label(name))
        .layer(start)
        .layers(closest)
}
