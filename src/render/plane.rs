//! The axes and the caption of a picture of the starts.

use super::plot::{Axis, Panel};
use super::text::{count, reading};
use crate::analysis::Plane;
use crate::model::Extent;

impl Plane {
    /// An empty panel, which a raster of this plane's shape fills.
    pub(crate) fn panel(&self) -> Panel {
        Panel::new(self.axis(0), self.axis(1))
    }

    /// The axis across (side 0) or up (side 1), with its name and unit.
    pub(crate) fn axis(&self, side: usize) -> Axis {
        let Some(&index) = self.axes.get(side) else { return Axis::named("", [""]) };
        let (variable, [lo, hi]) = (&self.variables[index], self.edges(side));
        let axis = match &self.starts.extents[index] {
            Extent::Values(values) => {
                Axis::named(&variable.name, values.iter().map(|each| self.reading(index, each.value)))
            }
            _ => Axis::new(&variable.name).range(lo, hi),
        };
        axis.unit(variable.unit.as_deref().unwrap_or_default())
    }

    /// Says what became of the other variables, and that a cell of several starts shows `combined`,
    /// such as "the worst outcome". It is empty if there is nothing to say.
    pub(crate) fn caption(&self, combined: &str) -> String {
        let is_free = |index: &usize| !matches!(self.starts.extents[*index], Extent::Pinned(_));
        let hidden: Vec<&str> = self.others().filter(is_free).map(|index| &*self.variables[index].name).collect();
        let over = if hidden.is_empty() { String::new() } else { format!(", over all {}", listed(&hidden)) };
        let mut sentences = Vec::new();
        if self.starts.grid().is_none() {
            let samples = count(self.starts.points());
            sentences.push(format!(
                "Each cell shows {combined} of its share of {samples} samples{over}, or is blank if it has none."
            ));
        } else if !hidden.is_empty() {
            sentences.push(format!("Each cell shows {combined} of its starts{over}."));
        }
        sentences.extend(self.held().map(|held| format!("Starts have {held}.")));
        sentences.join(" ")
    }

    /// The variables that have one value, as in `z = 0, docked = false`, if there are any.
    pub(crate) fn held(&self) -> Option<String> {
        let held = self.others().filter_map(|index| match &self.starts.extents[index] {
            Extent::Pinned(held) => {
                Some(format!("{} = {}", self.variables[index].name, self.reading(index, held.value)))
            }
            _ => None,
        });
        Some(listed(&held.collect::<Vec<_>>())).filter(|held| !held.is_empty())
    }

    fn others(&self) -> impl Iterator<Item = usize> {
        (0..self.variables.len()).filter(|index| !self.axes.contains(index))
    }

    fn reading(&self, variable: usize, value: f64) -> String {
        reading(value, self.variables[variable].boolean)
    }
}

/// One axis for several variables, each a name and a unit.
pub(super) fn axis_of_all<'a>(variables: impl Iterator<Item = (&'a str, &'a str)>) -> Axis {
    let (names, units): (indexmap::IndexSet<&str>, Vec<&str>) = variables.unzip();
    let axis = Axis::new(listed(&Vec::from_iter(names)));
    if units.iter().all(|unit| *unit == units[0]) { axis.unit(units[0]) } else { axis }
}

/// The first few items, and how many more there are.
pub(super) fn listed(items: &[impl AsRef<str>]) -> String {
    const MOST: usize = 8;
    let shown = items.iter().take(MOST).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if items.len() > MOST { format!("{shown} and {} more", items.len() - MOST) } else { shown }
}
