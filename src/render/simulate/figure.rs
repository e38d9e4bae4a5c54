//! The picture of a run: its path in a plane, its variables against time, and what its nodes return.

use std::ops::Range;

use indexmap::IndexSet;

use super::status_name;
use crate::analysis::simulate::{Backdrop, Column, Overlay, Recording, Strip, Trace};
use crate::model::Status;
use crate::render::plot::{Axis, Boxes, Color, Figure, GuideLine, Line, Marker, Markers, Panel, palette};
use crate::render::text::number;

const MOST_STATES: usize = 8;
/// Of inputs, and of disturbances.
const MOST_SIGNALS: usize = 6;
const MOST_NODES: usize = 70;
const BAND_OPACITY: f64 = 0.35;

impl Trace {
    /// The path in the plane of two variables, each variable against time over bands that show the
    /// acting leaves, and each node's status. [`Sampling::axes`](crate::Sampling::axes) chooses the variables.
    pub fn figure(&self) -> Figure {
        let caption = self.replay.as_ref().map_or(format!("From {}.", self.start), |replay| replay.account.clone());
        self.titled_figure(format!("Tree {} {}", self.tree, self.ending()), caption)
    }

    pub(in crate::render) fn titled_figure(&self, title: String, mut caption: String) -> Figure {
        let recording = &self.recording;
        let is_discrete = recording.states.columns.iter().all(|column| column.stepped);
        if let Some(log) = recording.log.as_ref().filter(|_| is_discrete && recording.axes.is_empty()) {
            let cycle_from = recording.overlay.as_ref().and_then(|overlay| overlay.cycle_from);
            let (panel, omitted) = log.timeline(recording.clock, cycle_from);
            return Figure::stack(title, [panel]).caption(caption + &omitted);
        }
        let leaves = recording.acting.0.iter().map(|stretch| stretch.1.as_slice()).filter(|leaves| !leaves.is_empty());
        let (backdrop, strip) = recording.overlay.as_ref().map_or((None, None), |overlay| overlay.backdrops(self));
        let paths = backdrop.as_ref().map_or_else(|| recording.paths(&[]), |backdrop| backdrop.paths.clone());
        let variables = recording.states.columns.len();
        let shown = match recording.axes.is_empty() {
            true => (0..variables.min(MOST_STATES)).collect(),
            false => recording.axes.iter().copied().take(2 * MOST_STATES).collect(),
        };
        let mut painter =
            Painter { recording, last: self.ticks, leaves: leaves.collect(), paths, shown, backdrop, strip };
        painter.leaves.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        let mut panels: Vec<Panel> = painter.shown.iter().map(|index| painter.variable(*index)).collect();
        panels.extend(painter.margin());
        panels.extend(painter.signals());
        panels.push(painter.timeline());
        let counts = [
            (variables, painter.shown.len(), "state variables"),
            (recording.inputs.columns.len(), MOST_SIGNALS, "inputs"),
            (recording.disturbances.columns.len(), MOST_SIGNALS, "disturbances"),
            (recording.nodes.len(), MOST_NODES, "nodes"),
        ];
        for (all, most, what) in counts.into_iter().filter(|(all, most, _)| all > most) {
            caption += &format!(" Only {most} of the {all} {what} are shown.");
        }
        caption.extend(painter.plane_caption());
        let mut plane = painter.plane();
        if let Some(plane) = plane.take_if(|_| self.ticks == 0) {
            return Figure::single(title, plane).caption(caption);
        }
        let keys = painter.leaves.iter().map(|leaves| {
            (format!("{} acts", recording.leaf_names(leaves)), painter.color(leaves).opacity(BAND_OPACITY))
        });
        Figure::stack_beside(title, plane, panels).keys(keys).caption(caption)
    }
}

pub(super) struct Painter<'a> {
    pub recording: &'a Recording,
    pub last: u64,
    /// The sets of acting leaves, in the tree's order, by which a map colours them too.
    leaves: IndexSet<&'a [usize]>,
    /// The variables of each path in the plane.
    pub paths: Vec<[usize; 2]>,
    /// The variables that are drawn against time.
    shown: IndexSet<usize>,
    pub backdrop: Option<Backdrop>,
    strip: Option<Strip>,
}

pub(super) fn axis(column: &Column) -> Axis {
    if column.boolean {
        Axis::named(&column.name, ["false", "true"])
    } else {
        Axis::new(&column.name).unit(&column.unit)
    }
}

pub(super) fn predicate_key(overlay: &Overlay) -> (String, Color) {
    let (role, color) = if overlay.is_goal { ("goal", palette::SUCCESS) } else { ("obstacle", palette::FAILURE) };
    (format!("{role}: {}", overlay.predicate), color.mix(palette::WHITE, 0.35))
}

fn status_color(status: Status) -> Color {
    match status {
        Status::Success => palette::SUCCESS,
        Status::Failure => palette::FAILURE,
        Status::Running => palette::RUNNING,
    }
}

impl Painter<'_> {
    pub fn time(&self, tick: u64) -> f64 {
        tick as f64 * self.recording.clock.dt
    }

    /// The last tick is drawn wide enough to see, since it tells how the run ends.
    fn end_of_run(&self) -> f64 {
        self.time(self.last) + self.time(1).max(0.015 * self.time(self.last))
    }

    /// A tube may outlast the run.
    fn end(&self) -> f64 {
        let tube = self.recording.overlay.as_ref().map_or(0, |overlay| overlay.sets.boxes.len() as u64);
        self.end_of_run().max(self.time(tube))
    }

    fn span(&self, ticks: &Range<u64>) -> [f64; 2] {
        [self.time(ticks.start), if ticks.end > self.last { self.end_of_run() } else { self.time(ticks.end) }]
    }

    pub fn color(&self, leaves: &[usize]) -> Color {
        self.leaves.get_index_of(leaves).map_or(palette::MUTED, palette::category)
    }

    fn against_time(&self, y: Axis) -> Panel {
        Panel::new(Axis::new("time").unit("s").range(0.0, self.end()), y)
    }

    fn banded(&self, y: Axis) -> Panel {
        let acting = self.recording.acting.0.iter().filter(|stretch| !stretch.1.is_empty());
        let bands = Boxes::bands(acting.map(|(ticks, leaves)| (self.span(ticks), self.color(leaves))));
        self.against_time(y).layer(bands.opacity(BAND_OPACITY))
    }

    /// A point for each tick, with a gap wherever one of `variables` wraps round.
    pub fn path(&self, ticks: Range<u64>, variables: &[usize], point: impl Fn(u64) -> [f64; 2]) -> Vec<[f64; 2]> {
        let first = ticks.start;
        let wraps = |tick: u64| tick > first && variables.iter().any(|index| self.recording.wraps(tick - 1, *index));
        ticks.flat_map(|tick| wraps(tick).then_some([f64::NAN; 2]).into_iter().chain([point(tick)])).collect()
    }

    fn variable(&self, index: usize) -> Panel {
        let states = &self.recording.states;
        let point = |tick| [self.time(tick), states.row(tick)[index]];
        let path = self.paths.iter().position(|axes| axes.contains(&index)).filter(|_| self.paths.len() > 1);
        let line = Line::new(self.path(0..self.last + 1, &[index], point), path.map_or(palette::INK, palette::path));
        // A tube that fails ends far too wide to set the scale.
        let fitted = self.recording.overlay.as_ref().and_then(|overlay| overlay.sets.ranges.get(index));
        let y = fitted.into_iter().fold(axis(&states.columns[index]), |y, [lo, hi]| y.range(*lo, *hi));
        self.with_claim(self.banded(y), index)
            .layer(if states.columns[index].stepped { line.step() } else { line })
            .layer(Markers::new(Marker::Cross, [point(self.last)], palette::INK))
    }

    /// Adds to a variable's panel where the obstacle or goal lies, the deadline, and the start of a cycle.
    fn with_claim(&self, mut panel: Panel, variable: usize) -> Panel {
        let Some(overlay) = &self.recording.overlay else { return panel };
        if let Some((_, [lo, hi], cells)) = self.strip.as_ref().filter(|strip| strip.0 == variable) {
            let edge = |cell: usize| lo + (hi - lo) * cell as f64 / cells.len() as f64;
            let (name, color) = predicate_key(overlay);
            let inside = (0..cells.len()).filter(|cell| cells[*cell]);
            let boxes = inside.map(|cell| ([0.0, self.end()], [edge(cell), edge(cell + 1)], color));
            panel = panel.layer(Boxes::new(boxes)).keys([(name, color)]);
        }
        panel = overlay.sets.over_time(panel, variable, self.recording.states.columns[variable].period, self.time(1));
        let marks = [("deadline", overlay.deadline), ("cycle begins", overlay.cycle_from)];
        let shown = marks.into_iter().filter_map(|(name, tick)| Some((name, tick.filter(|tick| *tick <= self.last)?)));
        panel.layers(shown.map(|(name, tick)| GuideLine::vertical(self.time(tick), palette::FAILURE).label(name)))
    }

    /// Left out where the margin is just a variable that has its own panel.
    fn margin(&self) -> Option<Panel> {
        let margins = &self.recording.overlay.as_ref()?.margins;
        let states = self.recording.states.view();
        if self.shown.iter().any(|index| states.column(*index).iter().eq(margins)) {
            return None;
        }
        let points = || (0..).zip(margins).map(|(tick, margin)| [self.time(tick), *margin]);
        let least = points().filter(|point| point[1].is_finite()).min_by(|a, b| a[1].total_cmp(&b[1]))?;
        let panel = self.banded(Axis::new("margin")).layer(GuideLine::horizontal(0.0, palette::FAILURE));
        let least = Markers::new(Marker::Dot, [least], palette::INK).label(format!("least: {}", number(least[1])));
        Some(panel.layer(Line::new(points(), palette::INK)).layer(least))
    }

    /// One panel for the inputs, and one for the disturbances unless they are 0 throughout.
    fn signals(&self) -> impl Iterator<Item = Panel> {
        let tables = [("inputs", &self.recording.inputs), ("disturbances", &self.recording.disturbances)];
        tables.into_iter().filter(|(_, table)| table.view().iter().any(|value| *value != 0.0)).map(|(name, table)| {
            let line = |index: usize, color| {
                let points = (0..=self.last).map(|tick| [self.time(tick), table.row(tick)[index]]);
                Line::new(points.chain([[self.end_of_run(), table.row(self.last)[index]]]), color).step()
            };
            if let [only] = table.columns.as_slice() {
                return self.against_time(axis(only)).layer(line(0, palette::INK));
            }
            // The first colours stand for the leaves.
            let color = |index| if index == 0 { palette::INK } else { palette::category(self.leaves.len() + index) };
            let columns = table.columns.iter().enumerate().take(MOST_SIGNALS);
            self.against_time(Axis::new(name)).layers(columns.map(|(at, each)| line(at, color(at)).label(&each.name)))
        })
    }

    fn timeline(&self) -> Panel {
        let nodes = &self.recording.nodes;
        // Of a large tree, the nodes nearest the root tell the most.
        let mut shown: Vec<usize> = (0..nodes.len()).collect();
        shown.sort_by_key(|node| nodes[*node].depth);
        shown.truncate(MOST_NODES);
        shown.sort_unstable();
        let boxes = shown.iter().enumerate().flat_map(|(row, node)| {
            let stretches = nodes[*node].statuses.0.iter();
            stretches.filter_map(move |(ticks, status)| Some((row, self.span(ticks), status_color((*status)?))))
        });
        let names = shown.iter().map(|node| &nodes[*node].name);
        self.against_time(Axis::rows(names))
            .layer(Boxes::rows(boxes))
            .keys(Status::ALL.map(|status| (status_name(status), status_color(status))))
    }
}
