//! A fallen humanoid gets up and walks home, with each leaf given by closures (f, r).

use btspace::Status::{Failure, Running, Success};
use btspace::nalgebra::dvector;
use btspace::{Leaf, Model, Node, Result, Sampling};

/// Public, so that the tests can run it.
pub fn main() -> Result<()> {
    // The state is the distance from home, x[0], and the height of the head, x[1].
    let status = |done: bool, unable: bool| {
        if done {
            Success
        } else if unable {
            Failure
        } else {
            Running
        }
    };
    let walk_home = Leaf::from_fn("WalkHome", |x| x + dvector![-0.1, 0.0], move |x| status(x[0] <= 0.0, x[1] < 0.48));
    let stand_up = Leaf::from_fn("StandUp", |x| x + dvector![0.0, 0.05], move |x| status(x[1] >= 0.48, x[1] < 0.3));
    let sit_up = Leaf::from_fn("SitUp", |x| x + dvector![0.0, 0.03], move |x| status(x[1] >= 0.3, false));
    let model = Model::builder(1.0)
        .state("distance", 0.0..=0.5)
        .state("height", 0.0..=0.55)
        .tree("main", Node::fallback([walk_home, stand_up, sit_up]))
        .build()?;

    // The tree is again a map f with a status r.
    let (tree, lying) = (model.default_tree(), dvector![0.4, 0.1]);
    println!("r(x) = {:?}, f(x) = {:?}, dt = {}", tree.r(&lying)?, tree.f(&lying)?.as_slice(), tree.dt());
    print!("{}", tree.map(&Sampling::new().grid([64]))?);
    Ok(())
}
