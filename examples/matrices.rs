//! A cart that brakes when it is fast and else steers home, with each motion given as x ↦ Ax + b.

use btspace::nalgebra::{dmatrix, dvector};
use btspace::{Leaf, Model, Node, Outcome, Result, Sampling};

/// Public, so that the tests can run it.
pub fn main() -> Result<()> {
    let dt = 0.1;
    let (a, b) = (dmatrix![1.0, dt; 0.0, 1.0], dmatrix![0.0; dt]);
    let feedback = |name, gains| Leaf::affine(name, &a - &b * gains, dvector![0.0, 0.0]);
    let brake = feedback("Brake", dmatrix![0.0, 4.0]).success("abs(v) <= 1");
    let steer = feedback("Steer", dmatrix![1.0, 1.8]).success("hypot(x, v) < 0.05").failure("abs(x) > 5");
    let model = Model::builder(dt)
        .state("x", -6.0..=6.0)
        .state("v", -3.0..=3.0)
        .tree("main", Node::sequence([brake, steer]))
        .build()?;

    let map = model.default_tree().map(&Sampling::new().grid([60, 15]))?;
    print!("{map}");
    // The results are ndarray arrays, indexed like the state.
    let speeds = &map.axes()[1].values;
    for (row, v) in map.outcome.t().outer_iter().zip(speeds).rev() {
        let cells: String = row.iter().map(|end| if *end == Some(Outcome::Success) { '#' } else { '.' }).collect();
        println!("v = {v:4.1}  {cells}");
    }
    Ok(())
}
