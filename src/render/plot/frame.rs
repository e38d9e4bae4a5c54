//! The data area of a panel: where values land in it, and the axes around it.

use super::axis::Axis;
use super::palette::{FAINT, INK};
use super::scene::{Align, PagePoint, Rect, Scene};
use super::text::Font;

pub(super) const TICK_LENGTH: f64 = 4.0;
pub(super) const AXIS_WIDTH: f64 = 0.75;
/// The least distance between two tick labels that lie side by side in parallel.
pub(super) const TICK_PITCH: f64 = 13.0;
const MAX_NAME_WIDTH: f64 = 190.0;

/// A rectangle with its top left corner at the origin, and the values at its edges.
#[derive(Clone, Copy, Debug)]
pub(super) struct Viewport {
    pub size: [f64; 2],
    pub x: [f64; 2],
    pub y: [f64; 2],
}

impl Viewport {
    pub fn project(&self, [x, y]: PagePoint) -> PagePoint {
        let share = |value: f64, [from, to]: [f64; 2]| (value - from) / (to - from);
        [share(x, self.x) * self.size[0], (1.0 - share(y, self.y)) * self.size[1]]
    }

    /// The values at a position in the frame.
    pub fn unproject(&self, [across, down]: PagePoint) -> PagePoint {
        let value = |share: f64, [from, to]: [f64; 2]| from + share * (to - from);
        [value(across / self.size[0], self.x), value(1.0 - down / self.size[1], self.y)]
    }

    /// Whether a position is in the frame, or on its edge up to rounding.
    pub fn contains(&self, at: PagePoint) -> bool {
        (0..2).all(|i| (-0.01..=self.size[i] + 0.01).contains(&at[i]))
    }

    pub fn draw_grid(&self, scene: &mut Scene, x_axis: &Axis, y_axis: &Axis) {
        let [width, height] = self.size;
        if x_axis.named_ticks.is_none() {
            for (x, _) in self.x_ticks(x_axis) {
                scene.stroke(vec![[x, 0.0], [x, height]], FAINT, 0.5);
            }
        }
        if y_axis.named_ticks.is_none() {
            for (y, _) in self.y_ticks(y_axis) {
                scene.stroke(vec![[0.0, y], [width, y]], FAINT, 0.5);
            }
        }
    }

    pub fn draw_border(&self, scene: &mut Scene) {
        scene.outline(Rect::new([0.0; 2], self.size).corners(), INK, AXIS_WIDTH);
    }

    /// Without `labelled`, only the tick marks: a panel further down names them.
    pub fn draw_x_axis(&self, scene: &mut Scene, axis: &Axis, labelled: bool) {
        let [width, height] = self.size;
        let ticks = self.x_ticks(axis);
        let level_pitch = Font::SMALL.widest(ticks.iter().map(|tick| &tick.1)) + 8.0;
        let crowded = ticks.windows(2).any(|pair| (pair[1].0 - pair[0].0).abs() < level_pitch);
        // Skipping a number loses little, but a name cannot be inferred from its neighbours.
        let upright = crowded && axis.named_ticks.is_some();
        let below = height + TICK_LENGTH;
        for (x, name) in thin_out(ticks, if upright { TICK_PITCH } else { level_pitch }) {
            scene.stroke(vec![[x, height], [x, below]], INK, AXIS_WIDTH);
            if labelled && upright {
                scene.upright_text(name, [x, below + 3.0], Font::SMALL, Align::End);
            } else if labelled {
                scene.text(name, [x, below + 9.0], Font::SMALL, Align::Middle);
            }
        }
        if labelled {
            let at = [width / 2.0, scene.bounds.bottom + 11.0];
            scene.text(Font::LABEL.fit(&axis.label, width), at, Font::LABEL, Align::Middle);
        }
    }

    /// A label with a word that is too long to stand beside the axis is written above it.
    pub fn draw_y_axis(&self, scene: &mut Scene, axis: &Axis) {
        let [width, height] = self.size;
        for (y, name) in self.y_ticks(axis) {
            scene.stroke(vec![[-TICK_LENGTH, y], [0.0, y]], INK, AXIS_WIDTH);
            scene.text(name, [-TICK_LENGTH - 3.0, y], Font::SMALL, Align::End);
        }
        let lines = Font::LABEL.wrap(&axis.label, height + 8.0, 2);
        if height < width / 2.0 && lines.iter().any(|line| line.contains('…')) {
            return scene.text(Font::LABEL.fit(&axis.label, width), [0.0, -10.0], Font::LABEL, Align::Start);
        }
        // At least this far out, so that the labels of stacked panels usually line up.
        let mut x = scene.bounds.left.min(-36.0);
        for line in lines.into_iter().rev() {
            scene.upright_text(line, [x - 11.0, height / 2.0], Font::LABEL, Align::Middle);
            x -= 15.0;
        }
    }

    fn x_ticks(&self, axis: &Axis) -> Vec<(f64, String)> {
        let ticks = axis.ticks_in(self.x, (self.size[0] / 60.0).min(8.0)).into_iter();
        ticks.map(|(x, name)| (self.project([x, 0.0])[0], Font::SMALL.fit(&name, MAX_NAME_WIDTH))).collect()
    }

    pub fn y_ticks(&self, axis: &Axis) -> Vec<(f64, String)> {
        let ticks = axis.ticks_in(self.y, (self.size[1] / 50.0).max((self.size[1] / 28.0).min(4.0))).into_iter();
        let ticks = ticks.map(|(y, name)| (self.project([0.0, y])[1], Font::SMALL.fit(&name, MAX_NAME_WIDTH)));
        thin_out(ticks.collect(), TICK_PITCH)
    }
}

/// Drops each tick that is nearer than `pitch` to the one kept before it.
fn thin_out(mut ticks: Vec<(f64, String)>, pitch: f64) -> Vec<(f64, String)> {
    ticks.dedup_by(|next, kept| (next.0 - kept.0).abs() < pitch);
    ticks
}
