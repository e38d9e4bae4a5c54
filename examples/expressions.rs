//! A pendulum built from expressions, which run on SIMD lanes: how much torque does the swing-up need?

use btspace::{Leaf, Model, Node, Result, Sampling, Variable};

/// Public, so that the tests can run it.
pub fn main() -> Result<()> {
    let balance = Leaf::action("Balance")
        .success("abs(th) < 0.05 and abs(w) < 0.1")
        .failure("not near_top")
        .set("u", "clamp(-30 * th - 8 * w, -torque, torque)");
    let swing_up = Leaf::action("SwingUp").success("near_top").set("u", "clamp(-2 * w * energy, -torque, torque)");
    let model = Model::builder(0.01)
        .horizon(20)
        .param("torque", 5)
        .state("th", Variable::range("-pi", "pi").wrap().unit("rad"))
        .state("w", -8..=8)
        .input("u", 0)
        .define("near_top", "cos(th) > 0.9")
        .define("energy", "w^2 / 2 + 9.81 * (cos(th) - 1)")
        .plant_rate("th", "w")
        .plant_rate("w", "9.81 * sin(th) - 0.1 * w + u")
        .tree("main", Node::fallback([balance, swing_up]))
        .build()?;

    for torque in [0.25, 1.0, 5.0] {
        let tree = model.with_params([("torque", torque)])?.default_tree();
        println!("torque = {torque}\n{}", tree.summary(&Sampling::new().grid([64]))?);
    }
    Ok(())
}
