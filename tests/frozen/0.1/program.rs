//! A program written against release 0.1.

use btspace::nalgebra::{dmatrix, dvector};
use btspace::{
    Budget, Check, CheckOptions, Integrator, Leaf, Model, Node, Outcome, ReportOptions, Sampling, Status, Variable,
    Vary, Verdict,
};

#[test]
fn expressions_and_every_analysis() -> btspace::Result<()> {
    let drive = Leaf::action("Drive").failure("x > 9").set("u", "-speed");
    let model = Model::builder(1.0)
        .horizon(20)
        .integrator(Integrator::Euler)
        .param("speed", 1)
        .state("x", Variable::range(0, 4).unit("m"))
        .input("u", 0)
        .plant_rate("x", "u")
        .tree("main", Node::fallback([Leaf::condition("Home", "x <= 0"), drive]))
        .tree("hasty", Node::timeout(2, "main"))
        .check("docks", Check::succeeds().within(5))
        .check("hurries", Check::succeeds().within(3))
        .build()?;
    let (tree, four) = (model.tree("main")?, Sampling::new().grid([4]));

    // The starts are 0.5, 1.5, 2.5 and 3.5, and each tick takes 1 off.
    let map = tree.map(&four)?;
    assert_eq!(map.ticks.iter().copied().collect::<Vec<u32>>(), [1, 2, 3, 4]);
    assert_eq!((map.summary.outcomes.success, map.summary.tau), (4, Some(4.0)));
    assert!(map.figure().to_svg().starts_with("<svg"));
    let trace = tree.simulate(&Sampling::new().at("x", 2.5))?;
    assert_eq!((trace.outcome, trace.ticks, trace.final_state["x"]), (Outcome::Success, 3, -0.5));
    assert_eq!(model.with_params([("speed", 2)])?.default_tree().summary(&four)?.tau, Some(2.0));
    assert_eq!(tree.sweep(&[Vary::values("speed", [1, 4])], &four)?.rows[1].summary.tau, Some(1.0));
    assert_eq!(model.compare(&["main", "hasty"], &four)?.trees[1].lost, 2);
    assert_eq!(tree.chatter(&four)?.max_switches, 0);
    assert_eq!(tree.lemmas(&four)?.nodes[0].tau, Some(4.0));
    assert!(tree.prove_region(&four, &Budget::new().work(10_000))?.volume > 3.9);

    let options = CheckOptions::new();
    let checks = model.check_all(&options)?.checks;
    assert_eq!([checks[0].verdict, checks[1].verdict], [Verdict::Proved, Verdict::Refuted]);
    assert!(model.replay(&checks[0].certificate.as_ref().unwrap().to_json(), &options)?.valid);
    assert!(model.replay_witness(checks[1].witness.as_ref().unwrap())?.replay.unwrap().reproduced);
    assert!(model.report(&ReportOptions::new().sampling(four).sample_only())?.to_html().contains("hurries"));
    Ok(())
}

#[test]
fn closures_and_matrices() -> btspace::Result<()> {
    let lift =
        Leaf::from_fn("Lift", |x| x.add_scalar(1.0), |x| if x[0] >= 2.0 { Status::Success } else { Status::Running });
    let double = Leaf::affine("Double", dmatrix![2.0], dvector![1.0]).success("x >= 8");
    let tree =
        Model::builder(0.1).state("x", 0.0..=1.0).tree("main", Node::sequence([lift, double])).build()?.default_tree();
    assert_eq!((tree.f(&dvector![0.0])?, tree.f(&dvector![3.0])?), (dvector![1.0], dvector![7.0]));
    assert_eq!((tree.r(&dvector![8.0])?, tree.dt()), (Status::Success, 0.1));
    Ok(())
}
