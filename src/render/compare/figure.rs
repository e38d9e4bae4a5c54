//! The picture of a comparison: how fast the trees succeed, how often they switch, and where they differ.

use ndarray::Array2;

use crate::analysis::compare::{Change, ComparedTree, Comparison, Difference};
use crate::render::Figure;
use crate::render::plot::{Axis, Boxes, Color, ColorScale, Line, Marker, Markers, Panel, Raster, palette};
use crate::render::text::count;

/// More lines than this cannot be told apart.
const MOST_TREES: usize = 8;

/// The name of each [`Change`], in its order.
type Names = [&'static str; 4];
const SUCCESSES: Names = ["both succeed", "neither succeeds", "gained", "lost"];
const VIOLATIONS: Names = ["both keep it", "both violate it", "no longer violated", "newly violated"];

fn color(change: Change) -> Color {
    match change {
        Change::GoodInBoth => palette::FAINT,
        Change::BadInBoth => palette::MUTED,
        Change::Better => palette::SUCCESS,
        Change::Worse => palette::FAILURE,
    }
}

impl Comparison {
    /// The share of starts that has succeeded against time, the switches, and maps of where each tree differs from
    /// the first: in success, in time, and in violations of the check.
    pub fn figure(&self) -> Figure {
        let trees = &self.trees[..self.trees.len().min(MOST_TREES)];
        let differences = self.differences();
        let maps: Vec<Panel> = differences.iter().flat_map(|(tree, difference)| self.maps(tree, difference)).collect();
        let caption = self.caption(&differences, !maps.is_empty());
        let mut panels: Vec<Panel> = self.success_curves(trees).into_iter().collect();
        panels.extend(self.odds_against_time(trees));
        if panels.is_empty() || trees.iter().any(|tree| tree.switching.max_switches > 0) {
            panels.push(self.switches(trees));
        }
        panels.extend(self.dwells(trees));
        panels.extend(maps);
        let columns = if panels.len() == 4 { 2 } else { panels.len().min(3) };
        Figure::grid(self.heading(), columns, panels).caption(caption)
    }

    /// An ordering's name is too long for a title, so it goes by its place in the list.
    fn short_name(&self, tree: &ComparedTree) -> String {
        match (&self.orderings, self.trees.iter().position(|each| each.name == tree.name)) {
            (Some(_), Some(0)) => "as written".to_owned(),
            (Some(_), Some(at)) => format!("order {}", char::from(b'A' + at as u8 - 1)),
            _ => tree.name.clone(),
        }
    }

    fn caption(&self, differences: &[(&ComparedTree, Difference)], has_maps: bool) -> String {
        let mut sentences = Vec::new();
        if self.orderings.is_some() {
            let explain = |tree: &ComparedTree| {
                format!("{} (rank {}): {}.", self.short_name(tree), tree.rank.unwrap_or_default(), tree.name)
            };
            sentences.extend(self.trees.iter().take(MOST_TREES).map(explain));
        }
        let (drawn, has_runs) = (differences.len(), self.trees[0].summary.runs.is_some_and(|runs| runs > 1));
        let has_successes = self.trees.iter().any(|tree| !tree.success_curve.is_empty());
        if drawn > 0 && (has_maps || has_successes && !has_runs) {
            let which =
                if drawn + 1 < self.trees.len() { format!("the next {drawn} trees") } else { "the other trees".into() };
            let first = if self.orderings.is_some() { "the written order" } else { &self.trees[0].name };
            sentences.push(match has_maps {
                true => format!("Maps set {which} against {first}. A map with no difference is left out."),
                false => format!("From every start, {which} succeed just when {first} does."),
            });
        }
        if has_maps {
            sentences.push(self.plane.caption(if has_runs {
                "the mean"
            } else {
                "the greatest change, losses first,"
            }));
        }
        if differences.iter().any(|(_, difference)| difference.time_saved.is_some()) {
            sentences.push("A scale of time ends where the largest 1 % of the changes begin.".to_owned());
        }
        if !has_successes {
            sentences.push("No run succeeds.".to_owned());
        }
        sentences.join(" ")
    }

    fn success_curves(&self, trees: &[ComparedTree]) -> Option<Panel> {
        let longest = trees.iter().filter_map(|tree| tree.summary.tau).reduce(f64::max)?;
        let end = if longest > 0.0 { 1.05 * longest } else { 1.0 };
        let curve = |(at, tree): (usize, &ComparedTree)| {
            let points = [[0.0, 0.0]].into_iter().chain(tree.success_curve.iter().copied());
            let points = points.chain([[end, tree.summary.success_fraction]]).map(|[t, share]| [t, 100.0 * share]);
            // Later lines are thinner, so that equal ones all show.
            let width = 3.0 - 1.8 * at as f64 / trees.len() as f64;
            Line::new(points, palette::category(at)).step().width(width).label(self.short_name(tree))
        };
        let (time, share) = (Axis::new("time").unit("s"), Axis::new("runs that have succeeded").unit("%"));
        let panel = Panel::new(time.range(0.0, end), share.range(-2.0, 102.0)).title("Success over time");
        Some(panel.layers(trees.iter().enumerate().map(curve)))
    }

    /// Under chance, what each tree's odds cost in time: exactly if they are solved, and else with their intervals.
    fn odds_against_time(&self, trees: &[ComparedTree]) -> Option<Panel> {
        let is_solved = trees.iter().all(|tree| tree.summary.solution.is_some());
        trees[0].summary.runs.or(is_solved.then_some(1))?;
        let mut panel = Panel::new(Axis::new("mean time to success").unit("s"), Axis::new("success").unit("%"));
        for (at, tree @ ComparedTree { summary, .. }) in trees.iter().enumerate() {
            let exact = summary.solution.as_ref().filter(|_| is_solved);
            let Some(time) = exact.map_or(summary.mean_time, |exact| exact.mean_time) else { continue };
            let (share, color) = (exact.map_or(summary.success_fraction, |exact| exact.success), palette::category(at));
            let interval = summary.success_interval.filter(|_| !is_solved);
            panel = panel
                .layers(interval.map(|ends| Line::new(ends.map(|end| [time, 100.0 * end]), color)))
                .layer(Markers::new(Marker::Star, [[time, 100.0 * share]], color).label(self.short_name(tree)));
        }
        Some(panel.title(if is_solved {
            "Odds against time, solved"
        } else {
            "Odds against time, with 95 % intervals"
        }))
    }

    fn switches(&self, trees: &[ComparedTree]) -> Panel {
        const PALE: f64 = 0.65;
        let most = trees.iter().map(|tree| tree.switching.max_switches).max().unwrap_or(0).max(1);
        let bars = trees.iter().enumerate().flat_map(|(at, ComparedTree { switching, .. })| {
            let color = palette::category(at);
            let longest = (at, [0.0, switching.max_switches as f64], color.mix(palette::WHITE, PALE));
            [longest, (at, [0.0, switching.mean_switches], color)].into_iter().filter(|bar| bar.1[1] > 0.0)
        });
        let names = Axis::rows(trees.iter().map(|tree| self.short_name(tree)));
        Panel::new(Axis::new("switches in a run").range(0.0, 1.05 * most as f64), names)
            .title("Changes of acting leaves")
            .layer(Boxes::rows(bars))
            .keys([("mean", palette::MUTED), ("most", palette::MUTED.mix(palette::WHITE, PALE))])
    }

    /// Only if two trees differ in it.
    fn dwells(&self, trees: &[ComparedTree]) -> Option<Panel> {
        let dwells: Vec<(usize, f64)> =
            trees.iter().enumerate().filter_map(|(at, tree)| Some((at, tree.switching.min_dwell?))).collect();
        dwells.iter().find(|dwell| dwell.1 != dwells[0].1)?;
        let longest = dwells.iter().fold(0.0, |longest, dwell| dwell.1.max(longest));
        let names = Axis::rows(trees.iter().map(|tree| self.short_name(tree)));
        let bars = dwells.into_iter().map(|(at, dwell)| (at, [0.0, dwell], palette::category(at)));
        let panel = Panel::new(Axis::new("dwell").unit("s").range(0.0, 1.05 * longest), names);
        Some(panel.title("Shortest rest of an action").layer(Boxes::rows(bars)))
    }

    fn maps(&self, tree: &ComparedTree, difference: &Difference) -> Vec<Panel> {
        let titled = |what: &str| self.plane.panel().title(format!("{}: {what}", self.short_name(tree)));
        let changes = |what: &str, cells: &Array2<Option<Change>>, names: Names| {
            let all = [Change::Better, Change::Worse, Change::GoodInBoth, Change::BadInBoth];
            let present = all.into_iter().filter(|change| cells.iter().any(|cell| *cell == Some(*change)));
            titled(what)
                .layer(Raster::colored(cells, |cell| cell.map(color)))
                .keys(present.map(|change| (names[change as usize], color(change))))
        };
        let times = |saved: &Array2<f64>| {
            // A few starts beside a separatrix would otherwise take the whole scale.
            let mut sizes: Vec<f64> = saved.iter().map(|saved| saved.abs()).filter(|size| *size > 0.0).collect();
            sizes.sort_by(f64::total_cmp);
            let scale = ColorScale::diverging("time saved (s)", sizes[sizes.len() * 99 / 100]);
            let elsewhere = Raster::colored(saved, |saved| saved.is_nan().then_some(palette::MUTED));
            let key = saved.iter().any(|saved| saved.is_nan()).then_some(("no time to compare", palette::MUTED));
            titled("time").layer(elsewhere).layer(Raster::values(saved, &scale)).keys(key).color_bar(scale)
        };
        let tally = format!("{} gained, {} lost", count(tree.gained), count(tree.lost));
        let maps = [
            difference.successes.as_ref().map(|cells| changes(&tally, cells, SUCCESSES)),
            difference.violations.as_ref().map(|cells| changes("the check", cells, VIOLATIONS)),
            difference.time_saved.as_ref().map(times),
            difference.probability.as_ref().map(|changes| {
                let scale =
                    ColorScale::diverging("change", changes.iter().fold(0.0, |most, each| each.abs().max(most)));
                titled("probability of success").layer(Raster::values(changes, &scale)).color_bar(scale)
            }),
        ];
        maps.into_iter().flatten().collect()
    }
}
