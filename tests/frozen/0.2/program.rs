//! A program written against release 0.2.

use std::path::PathBuf;

use btspace::ndarray::array;
use btspace::{
    Budget, Check, CheckOptions, DoubtCause, Leaf, LintLevel, LintOptions, Model, Network, Node, ProofMethod, Sampling,
    Status, TickDriver, TreeFile, Variable, Verdict, lint,
};

fn stored(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "frozen", "0.2", name].iter().collect()
}

fn options() -> CheckOptions {
    CheckOptions::new().sampling(Sampling::new().samples(64)).budget(Budget::new().seconds(600.0).work(100_000))
}

#[test]
fn arrays_hints_and_new_claims() -> btspace::Result<()> {
    let network = Network::load(stored("policy.onnx"))?;
    assert_eq!((network.inputs(), network.outputs()), (2, 1));
    let model = Model::builder(1.0)
        .param("A", array![[0.5, 0.0], [0.0, 0.5]])
        .table("gain", [[0.0, 1.0]], [1.0, 1.0])
        .network("policy", network)
        .state("x", Variable::range(-1, 1).size(2))
        .tree("main", Leaf::action("Halve").success("norm(x) < 0.3").next("x", "gain(0.5) * (A @ x)"))
        .check("ends", Check::finishes().within(5))
        .check("arrives", Check::succeeds().avoiding("x[0] > 2").decreases("dot(x, x)"))
        .check("rests", Check::reaches("norm(x) < 0.5").stays().within(5))
        .check("bounded", Check::avoids("x[0] > 2").invariant("abs(x[0]) <= 1.5 and abs(x[1]) <= 1.5"))
        .build()?;
    assert_eq!(model.param_array("A").unwrap().shape(), [2, 2]);

    // The first start is halved twice, and the second is there already.
    let (tree, starts) = (model.default_tree(), array![[1.0, 0.0], [0.25, 0.0]]);
    assert_eq!(tree.f_batch(starts.view())?.row(0), array![0.5, 0.0]);
    assert_eq!(tree.r_batch(starts.view())?, [Status::Running, Status::Success]);
    let map = tree.map(&Sampling::new().given_starts(starts))?;
    assert_eq!((map.ticks, map.summary.outcomes.total()), (array![2, 0].into_dyn(), 2));

    let report = model.check_all(&options())?;
    assert!(report.checks.iter().all(|check| check.verdict == Verdict::Proved && !check.methods.is_empty()));
    assert!(report.errors.is_empty() && report.to_junit("halving").contains("<testcase"));
    let in_parts = options().part(model.prove_part("ends", 0, 2, &options())?);
    assert_eq!(model.check("ends", &in_parts)?.verdict, Verdict::Proved);
    let hasty = model.check("arrives", &options().budget(Budget::new().seconds(600.0).work(1)))?;
    assert!(hasty.unknown.is_none_or(|doubt| doubt.cause == DoubtCause::Work));
    Ok(())
}

#[test]
fn free_trees_and_lint() -> btspace::Result<()> {
    let file = TreeFile::load(stored("dock.xml"))?.nodes_model(stored("nodes.xml"))?;
    let model = Model::builder(0.1)
        .tree("main", &file.id("Main").driver(TickDriver::TickOnce).free().looping())
        .check("responds", Check::reaches("ticked(Dock)").after("succeeded(BatteryLow)").within(0))
        .check("halts_first", Check::avoids("before(started(Dock), halted(Drive))"))
        .build()?;
    assert_eq!(model.check("responds", &options())?.methods, [ProofMethod::Finite]);
    let witness = model.check("halts_first", &options())?.witness.unwrap();
    assert!(witness.choices.iter().any(|choice| choice.node == "BatteryLow"));
    assert!(witness.events.iter().any(|event| event.node.as_deref() == Some("Dock")));

    let report = lint([stored("patrol.xml")], &LintOptions::new())?;
    let finding = report.findings.iter().find(|finding| finding.rule == "ticked-once").unwrap();
    assert_eq!((finding.level, finding.line, report.passes()), (LintLevel::Warning, 4, false));
    assert!(report.to_sarif().contains("ticked-once"));
    assert!(lint([stored("patrol.xml")], &LintOptions::new().allow("ticked-once"))?.passes());
    Ok(())
}

#[test]
fn chance() -> btspace::Result<()> {
    let model = Model::builder(1.0)
        .tree(
            "main",
            Node::fallback([Leaf::condition("Luck", "true").chance(0.5), Leaf::condition("More", "true").chance(0.5)]),
        )
        .check("mostly", Check::succeeds().probability(0.7).confidence(0.9))
        .build()?;
    let result = model.check("mostly", &options())?;
    let probability = result.probability.unwrap();
    assert_eq!((result.verdict, probability.exact, probability.estimate), (Verdict::Proved, true, 0.75));
    let summary = model.default_tree().summary(&Sampling::new().runs(100))?;
    assert_eq!((summary.runs, summary.solution.unwrap().failure), (Some(100), 0.25));
    Ok(())
}
