//! Pictures of regions that cost little more than their edges.

use ndarray::Array2;

/// A grid of values, which `read` gives for a list of cells.
///
/// It reads a lattice with these `strides`, which are powers of two. Then it halves them again and again, reading
/// only near neighbours that differ, for as long as it may read `more` cells. So it can miss a region that
/// fits between the points of the first lattice.
pub(crate) fn refined<T: Clone + Default + PartialEq>(
    shape: [usize; 2],
    mut strides: [usize; 2],
    mut more: usize,
    mut read: impl FnMut(&[[usize; 2]]) -> Vec<T>,
) -> Array2<T> {
    let lattice = |strides: [usize; 2]| {
        [0, 1].map(|side| (0..shape[side] - 1).step_by(strides[side]).chain([shape[side] - 1]).collect::<Vec<_>>())
    };
    let mut cells = Array2::default(shape);
    let mut fill = |cells: &mut Array2<T>, wanted: &[[usize; 2]]| {
        wanted.iter().zip(read(wanted)).for_each(|(cell, value)| cells[*cell] = value);
    };
    let [xs, ys] = lattice(strides);
    fill(&mut cells, &xs.iter().flat_map(|x| ys.iter().map(|y| [*x, *y])).collect::<Vec<_>>());
    while strides != [1, 1] {
        let [xs, ys] = lattice(strides);
        // An edge may bulge into a block whose own corners agree, so those of the blocks around it count too.
        let around = |at: usize, lines: &[usize]| at.saturating_sub(1)..lines.len().min(at + 3);
        let is_near_edge = Array2::from_shape_fn((xs.len(), ys.len()), |(i, j)| {
            let own = &cells[[xs[i], ys[j]]];
            xs[around(i, &xs)].iter().any(|x| ys[around(j, &ys)].iter().any(|y| cells[[*x, *y]] != *own))
        });
        let finer = strides.map(|stride| stride.div_ceil(2));
        let ([fine_xs, fine_ys], mut wanted) = (lattice(finer), Vec::new());
        let is_read = |at: usize, side: usize| at.is_multiple_of(strides[side]) || at == shape[side] - 1;
        for (&x, &y) in fine_xs.iter().flat_map(|x| fine_ys.iter().map(move |y| (x, y))) {
            if !(is_read(x, 0) && is_read(y, 1)) {
                let block = [x / strides[0], y / strides[1]];
                cells[[x, y]] = cells[[xs[block[0]], ys[block[1]]]].clone();
                wanted.extend(is_near_edge[block].then_some([x, y]));
            }
        }
        if wanted.len() <= more {
            fill(&mut cells, &wanted);
        }
        (strides, more) = (finer, more.saturating_sub(wanted.len()));
    }
    cells
}

/// Cells along each side of the picture of a set: about the pixels of a panel.
pub(crate) const SET_CELLS: usize = 720;

/// The cells over two ranges whose centres are in a set.
pub(crate) fn set_cells(ranges: [[f64; 2]; 2], mut contains: impl FnMut([f64; 2]) -> bool) -> Array2<bool> {
    let centre = |cell: &[usize; 2]| {
        [0, 1].map(|side| {
            let [lo, hi] = ranges[side];
            lo + (cell[side] as f64 + 0.5) / SET_CELLS as f64 * (hi - lo)
        })
    };
    refined([SET_CELLS; 2], [4, 4], 50_000, |cells| cells.iter().map(centre).map(&mut contains).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_disc_is_exact_for_a_small_share_of_its_cells() {
        let is_inside = |[x, y]: [usize; 2]| (x as f64 - 400.0).hypot(y as f64 - 310.0) < 200.0;
        let mut reads = 0;
        let cells = refined([701, 500], [16, 16], usize::MAX, |cells| {
            reads += cells.len();
            cells.iter().copied().map(is_inside).collect()
        });
        assert!(cells.indexed_iter().all(|((x, y), inside)| *inside == is_inside([x, y])));
        assert!(reads < cells.len() / 10, "{reads}");
    }

    #[test]
    fn noise_keeps_to_the_allowance() {
        let (mut random, mut reads) = (fastrand::Rng::with_seed(1), 0);
        refined([513, 1], [64, 1], 30, |cells| {
            reads += cells.len();
            cells.iter().map(|_| random.u64(..)).collect()
        });
        assert_eq!(reads, 9 + 8 + 16);
    }
}
