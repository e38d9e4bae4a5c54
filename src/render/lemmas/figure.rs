//! For each node, the predicted region over the measured one, and the children's times beside the node's.

use super::{MOST_CHILDREN, shortened};
use crate::analysis::Plane;
use crate::analysis::lemmas::picture::{Shade, Shaded};
use crate::analysis::lemmas::{CompositionLemma, Lemmas};
use crate::model::Extent;
use crate::render::plot::{Axis, Boxes, Color, DiagramNode, Figure, Marker, Markers, Panel, Raster, palette};

const MOST_NODES: usize = 4;

/// Lighter than the colours that mark how a run ends.
fn child_color(child: usize) -> Color {
    palette::category(child).mix(palette::WHITE, 0.35)
}

fn key(lemma: &CompositionLemma, shade: Shade) -> (String, Color) {
    let region = if lemma.applies { "predicted" } else { "would be predicted" };
    match shade {
        Shade::Success => ("S".to_owned(), Color::hex(0x8478C8)),
        Shade::Predicted(child) if lemma.picture.adds_times && lemma.children.len() <= MOST_CHILDREN => {
            (format!("{region}: {}", shortened(&lemma.children[child].node, 24)), child_color(child))
        }
        Shade::Predicted(_) => (region.to_owned(), child_color(0)),
        Shade::Unpredicted => ("succeeds, not predicted".to_owned(), Color::hex(0x999999)),
        Shade::Lost => ("does not succeed".to_owned(), palette::FAINT),
        Shade::Missed => (format!("{region}, but does not succeed"), palette::FAILURE),
    }
}

impl Lemmas {
    /// The predicted and measured regions and times of the first few memoryless nodes.
    pub fn figure(&self) -> Figure {
        let title = format!("Lemmas of {}", self.tree);
        let shaded = self.nodes.iter().filter_map(|lemma| Some((lemma, self.shaded(lemma)?)));
        let rows: Vec<(&CompositionLemma, Shaded)> = shaded.take(MOST_NODES).collect();
        let panels: Vec<Panel> =
            rows.iter().flat_map(|(lemma, shaded)| [region_panel(lemma, shaded), time_panel(lemma)]).collect();
        let Some(top) = self.nodes.first() else {
            return Figure::single(title, DiagramNode::action(&self.tree)).caption("No node has two children.");
        };
        if panels.is_empty() {
            let children =
                top.picture.children.iter().take(MOST_CHILDREN).map(|name| DiagramNode::action(shortened(name, 28)));
            let caption = format!("No lemma applies: {}.", top.reason.as_deref().unwrap_or_default());
            return Figure::single(title, DiagramNode::control(&top.picture.label, children)).caption(caption);
        }
        let mut caption = "Sampled evidence.".to_owned();
        let notes: Vec<String> = rows.iter().map(|(_, shaded)| shaded.plane.caption("the worst")).collect();
        if notes.iter().all(|note| *note == notes[0]) {
            caption += &format!(" {}", notes[0]);
        } else {
            caption.extend((1..).zip(&notes).map(|(row, note)| format!(" Row {row}: {note}")));
        }
        if panels.len() / 2 < self.nodes.len() {
            caption += &format!(" {} of the {} nodes are shown.", panels.len() / 2, self.nodes.len());
        }
        Figure::grid(title, 2, panels).caption(caption)
    }
}

fn region_panel(lemma: &CompositionLemma, Shaded { plane, cells }: &Shaded) -> Panel {
    let shades: std::collections::BTreeSet<Shade> = cells.iter().flatten().copied().collect();
    let mut panel = plane
        .panel()
        .title(shortened(&lemma.node, 52))
        .layer(Raster::colored(cells, |shade| shade.map(|shade| key(lemma, shade).1)))
        .keys(shades.into_iter().map(|shade| key(lemma, shade)));
    let marks = [(true, Marker::Cross, "a textbook premise fails"), (false, Marker::Star, "a needed premise fails")];
    for (is_textbook, marker, label) in marks {
        let premises = lemma.premises.iter().filter(|premise| premise.textbook == is_textbook);
        let states = premises.filter_map(|premise| Some(premise.witness.as_ref()?.to_vec()));
        let shown = states.filter(|state| is_shown(plane, state));
        let points: Vec<[f64; 2]> = shown.map(|state| plane.point(&state)).collect();
        if !points.is_empty() {
            panel = panel.layer(Markers::new(marker, points, palette::INK).label(label));
        }
    }
    panel
}

/// Whether a state lies in the picture, and has the values at which that is cut.
fn is_shown(plane: &Plane, state: &[f64]) -> bool {
    let agrees = |(extent, value): (&Extent, &f64)| !matches!(extent, Extent::Pinned(held) if held.value != *value);
    plane.cell(state).is_some() && plane.starts.extents.iter().zip(state).all(agrees)
}

/// Where the bound is a sum, the children's bars lie end to end.
fn time_panel(lemma: &CompositionLemma) -> Panel {
    let is_listed = lemma.children.len() <= MOST_CHILDREN;
    let mut names: Vec<String> = match is_listed {
        true => lemma.children.iter().map(|child| shortened(&child.node, 24)).collect(),
        false => vec![format!("{} children", lemma.children.len())],
    };
    let (mut bars, mut from) = (Vec::new(), 0.0);
    for (position, child) in lemma.children.iter().enumerate() {
        let to = from + child.tau.unwrap_or(0.0);
        let color = child_color(if lemma.picture.adds_times { position } else { 0 });
        bars.push((if is_listed { position } else { 0 }, [from, to], color));
        from = if lemma.applies && lemma.picture.adds_times { to } else { 0.0 };
    }
    for (name, time, color) in [("bound", lemma.tau_bound, palette::MUTED), ("measured", lemma.tau, palette::INK)] {
        bars.extend(time.map(|time| (names.len(), [0.0, time], color)));
        names.push(format!("{name}: {}", time.map_or_else(|| "none".to_owned(), |time| super::seconds(Some(time)))));
    }
    let longest = bars.iter().map(|bar| bar.1[1]).fold(0.0, f64::max);
    bars.retain(|bar| bar.1[0] < bar.1[1]);
    let time =
        Axis::new("longest time to Success").unit("s").range(0.0, if longest > 0.0 { 1.05 * longest } else { 1.0 });
    let title = if lemma.applies { "The lemma applies" } else { "The lemma does not apply" };
    Panel::new(time, Axis::rows(names)).title(title).layer(Boxes::rows(bars))
}
