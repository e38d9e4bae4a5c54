//! Clipping, thinning and dashing of lines, in points.

use rustc_hash::FxHashSet;

use super::scene::PagePoint;

/// Detail finer than this cannot be seen.
const RESOLUTION: f64 = 0.5;

/// Bounds the size of the SVG and the time to draw one line.
const MAX_SEGMENTS: usize = 20_000;

/// The pieces of a line inside a frame of `size`, without invisible detail.
/// A point that is not finite breaks the line.
pub(super) fn visible_pieces(points: &[PagePoint], size: [f64; 2]) -> Vec<Vec<PagePoint>> {
    let mut segments = Vec::new();
    for unbroken in points.split(|[x, y]| !x.is_finite() || !y.is_finite()) {
        segments.extend(decimate(unbroken).windows(2).filter_map(|ends| clip(ends[0], ends[1], size)));
    }
    if segments.len() > MAX_SEGMENTS {
        // A long run in the plane mostly retraces a cycle.
        let mut drawn = FxHashSet::default();
        segments.retain(|ends| drawn.insert(ends.map(|at| at.map(|c| (c / RESOLUTION) as i32))));
    }
    let stride = segments.len().div_ceil(MAX_SEGMENTS).max(1);
    let mut pieces: Vec<Vec<PagePoint>> = Vec::new();
    for [from, to] in segments.into_iter().step_by(stride) {
        match pieces.last_mut() {
            Some(piece) if piece.last() == Some(&from) => piece.push(to),
            _ => pieces.push(vec![from, to]),
        }
    }
    pieces
}

/// Keeps the ends and the extremes of each run within one pixel column, so spikes survive.
fn decimate(points: &[PagePoint]) -> Vec<PagePoint> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| (a[0] / RESOLUTION).floor() == (b[0] / RESOLUTION).floor()) {
        let by_height = |a: &usize, b: &usize| run[*a][1].total_cmp(&run[*b][1]);
        let top = (0..run.len()).min_by(by_height).unwrap_or(0);
        let bottom = (0..run.len()).max_by(by_height).unwrap_or(0);
        kept.extend([0, top.min(bottom), top.max(bottom), run.len() - 1].map(|i| run[i]));
    }
    kept.dedup();
    kept
}

/// The part of a segment inside the frame.
fn clip(mut from: PagePoint, mut to: PagePoint, size: [f64; 2]) -> Option<[PagePoint; 2]> {
    for (axis, other) in [(0, 1), (1, 0)] {
        // The slack keeps a line that runs along the border.
        let inside = |end: PagePoint| end[axis].clamp(-0.01, size[axis] + 0.01);
        let cut = |end: PagePoint, far: PagePoint| {
            if inside(end) == end[axis] {
                return Some(end);
            }
            // Measured from the other end, which stays accurate when this one is astronomical.
            let share = (inside(end) - far[axis]) / (end[axis] - far[axis]);
            let mut crossing = [inside(end); 2];
            crossing[other] = far[other] + share * (end[other] - far[other]);
            ((0.0..=1.0).contains(&share) && crossing[other].is_finite()).then_some(crossing)
        };
        if inside(from) == inside(to) && inside(from) != from[axis] && inside(to) != to[axis] {
            return None;
        }
        (from, to) = (cut(from, to)?, cut(to, from)?);
    }
    Some([from, to])
}

/// The dashes along a clipped line.
pub(super) fn dashes(points: &[PagePoint]) -> Vec<Vec<PagePoint>> {
    const DASH: f64 = 6.0;
    const GAP: f64 = 3.5;
    let mut dashes = vec![points.iter().take(1).copied().collect::<Vec<_>>()];
    let (mut inked, mut until_change) = (true, DASH);
    for ends in points.windows(2) {
        let ([x0, y0], [x1, y1]) = (ends[0], ends[1]);
        let length = (x1 - x0).hypot(y1 - y0);
        while until_change < length {
            let share = until_change / length;
            let at = [x0 + share * (x1 - x0), y0 + share * (y1 - y0)];
            match dashes.last_mut() {
                Some(dash) if inked => dash.push(at),
                _ => dashes.push(vec![at]),
            }
            inked = !inked;
            until_change += if inked { DASH } else { GAP };
        }
        until_change -= length;
        if inked && let Some(dash) = dashes.last_mut() {
            dash.push(ends[1]);
        }
        if dashes.len() > MAX_SEGMENTS {
            // So dense a scribble looks solid anyway.
            return vec![points.to_vec()];
        }
    }
    dashes
}
