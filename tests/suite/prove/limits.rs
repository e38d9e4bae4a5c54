//! A proof that cannot finish says what it has, what is left and what to try.

use btspace::{Budget, CheckOptions, CheckResult, Progress, ProofLimit, Sampling, Verdict};

use super::{options, work};
use crate::support::{example, model};

#[track_caller]
fn assert_unknown(result: &CheckResult, why: &str, advice: &str) {
    assert_eq!(result.verdict, Verdict::Unknown, "{result}");
    let doubt = result.unknown.as_ref().unwrap();
    assert!(doubt.why.contains(why) && doubt.advice.contains(advice), "{result}");
    assert!(result.certificate.is_none() && result.proved_tau.is_none() && result.proved_margin.is_none());
}

#[test]
fn each_limit_is_named() {
    let pendulum = example("pendulum");
    let limits = [
        (work(2000), "work limit", "Budget::work"),
        (work(u64::MAX).memory_mib(0), "memory limit", "Budget::memory_mib"),
        (work(u64::MAX).seconds(1e-9), "time ran out", "Budget::seconds"),
    ];
    for (budget, why, advice) in limits {
        assert_unknown(&pendulum.check("swings_up", &options(0).budget(budget)).unwrap(), why, advice);
    }
}

#[test]
fn the_remainder_closes_in_on_the_trouble() {
    let text = "dt = 1\nstate.x = [0, 1]\ntree.main = 'Leap'\ncheck.it.succeeds = true\n\
                leaf.Leap = { success = 'x > 2', next.x = '3 + 0 / (x - pi / 4)' }";
    let result = model(text).check("it", &options(10_000)).unwrap();
    assert_unknown(&result, "a division may be by zero in `Leap`", "guarding that operation");
    assert!((result.unknown.as_ref().unwrap().place.as_ref().unwrap()["x"] - std::f64::consts::FRAC_PI_4).abs() < 1e-6);
    assert!(result.proved_fraction.unwrap() > 0.999);
    assert!(result.figure().to_svg().contains("not proved"));
}

#[test]
fn a_claim_with_nothing_to_spare_is_unknown() {
    // sin² + cos² is exactly 1, which no enclosure sees.
    let text = "dt = 1\nstate.x = [0.1, 1]\nleaf.A = {}\ntree.main = 'A'\n\
                check.it.avoids = 'sin(x)^2 + cos(x)^2 > 1 + 1e-15'";
    assert_unknown(&model(text).check("it", &options(10_000)).unwrap(), "By cells", "nothing to spare");
}

#[test]
fn more_work_proves_more_of_a_region() {
    let tree = example("vanderpol").default_tree();
    let [less, more] = [5000, 50_000].map(|ticks| tree.prove_region(&Sampling::new(), &work(ticks)).unwrap());
    assert_eq!([less.stopped_by, more.stopped_by], [Some(ProofLimit::Work); 2]);
    assert!(less.volume < more.volume);
}

#[test]
fn an_interrupted_proof_returns_what_it_has() {
    let progress = Progress::default();
    progress.cancel();
    let region =
        example("vanderpol").default_tree().prove_region(&Sampling::new().progress(&progress), &work(u64::MAX));
    assert_eq!(region.unwrap().stopped_by, Some(ProofLimit::Cancelled));
}

#[cfg(feature = "cli")]
#[test]
fn a_work_limit_gives_the_same_result_on_any_threads() {
    let check = |threads| {
        let limits = ["--work", "30000", "--budget", "1e6", "--samples", "64", "--threads", threads, "--json"];
        crate::support::btspace(
            &[&["check", "examples/models/pendulum.toml", "--only", "swings_up"], &limits[..]].concat(),
        )
    };
    let ran = check("1");
    assert_eq!((ran.status, &ran.stdout), (3, &check("3").stdout));
}

#[test]
fn a_region_is_proved_on_the_box_of_a_check() {
    let model = model(
        "dt = 1\nstate.x = [0, 8]\nleaf.Walk = { success = 'x <= 0', next.x = 'x - 1' }\ntree.main = 'Walk'\n\
        check.near = { at.x = [1, 3], avoids = 'x < 0' }\ncheck.cut = { from = 'x < 3', succeeds = true }",
    );
    let map = |check| model.default_tree().proved_map(&Sampling::new().grid([8]).check(check), &work(10_000)).unwrap();
    // Every start of the grid succeeds by stepping below 0.
    let near = map("near");
    assert_eq!((near.proved.volume, near.map.summary.violated), (2.0, Some(8)));
    let cut = map("cut").proved;
    assert!(cut.volume > 2.999 && cut.fraction > 0.999 && cut.hi.iter().all(|end| *end < 3.0), "{cut:?}");
}

#[test]
fn an_unknown_verdict_says_what_stopped_each_method_and_only_what_could_help() {
    // From one start, a chaotic map stays within [0, 1], but no tube can follow it.
    let model = model(
        "dt = 1\nhorizon = 50\nstate.x = { range = [0, 1], start = 0.3 }\nleaf.A.next.x = '4 * x * (1 - x)'\n\
        tree.main = 'A'\ncheck.it = { reaches = 'x > 2 or count(x > 0.5) >= 150', within = 2000 }",
    );
    let result = model.check("it", &options(20_000)).unwrap();
    assert_unknown(&result, "By tube: the set grew too wide in `x` from", "`decreases`");
    let doubt = result.unknown.as_ref().unwrap();
    assert!(doubt.why.contains("By cells") && !doubt.advice.contains("fewer starts"), "{result}");
    assert!(result.figure().to_svg().contains("the proof fails"));
}

/// A walk up to 10, with one true claim and then a false one.
const WALK: &str = "dt = 1\nstate.x = [0, 10]\nstate.y = [0, 1]\ndisturbance.d = [0, 0.5]\ntree.main = 'Walk'\n\
    leaf.Walk = { success = 'x >= 10', next.x = 'x + 1 + d' }\n\
    check.arrives.succeeds = true\ncheck.hurries = { succeeds = true, within = 5 }";

#[test]
fn a_hunt_that_the_budget_ends_says_so() {
    // So many runs would take hours.
    let endless = CheckOptions::new().sampling(Sampling::new().samples(10_000_000_000));
    let endless = endless.budget(Budget::new().seconds(0.01)).sample_only();
    let result = model(WALK).check("arrives", &endless).unwrap();
    assert!(result.cut_short && result.to_string().contains("was cut short"), "{result}");
    assert_eq!(serde_json::to_value(&result).unwrap()["cut_short"], true);

    let whole = model(WALK).check("arrives", &options(0).sample_only()).unwrap();
    assert!(!whole.cut_short && !whole.to_string().contains("cut short"), "{whole}");
}

#[test]
fn a_hunt_ends_at_a_witness_and_at_an_early_proof() {
    let (walk, proving) = (model(WALK), CheckOptions::new().budget(work(100_000)));
    let thorough = walk.check("arrives", &proving.clone().sample_only()).unwrap();
    let [proved, refuted] = ["arrives", "hurries"].map(|name| walk.check(name, &proving).unwrap());
    assert_eq!([proved.verdict, refuted.verdict], [Verdict::Proved, Verdict::Refuted]);
    assert!(3 * proved.samples < thorough.samples && 3 * refuted.samples < proved.samples, "{proved}{refuted}");
    // From 0, with no push, it takes ten ticks.
    assert_eq!([thorough.tau, proved.tau, refuted.tau], [Some(10.0); 3]);
}

#[test]
fn a_verdict_is_announced_before_the_next_proof_begins() {
    let progress = Progress::default();
    let options = options(100_000).sampling(Sampling::new().samples(64).progress(&progress));
    let mut announced = Vec::new();
    let report = model(WALK).check_each(&options, |result| {
        announced.push(result.name.clone());
        progress.cancel();
    });
    assert_eq!(announced, ["hurries", "arrives"]);
    let [arrives, hurries] = &report.unwrap().checks[..] else { panic!("there are two checks") };
    assert_unknown(arrives, "it was interrupted", "letting it run on");
    assert_eq!(hurries.verdict, Verdict::Refuted);
}

#[test]
fn work_counts_the_weights_of_a_layer() {
    // A rotation keeps p[0] within √2. It comes to p[2] through 50 rows of so many weights, which leave it as it is.
    let through = |columns: usize| {
        let row = format!("{:?}", vec![0.5; columns]);
        model(&format!(
            "dt = 1\nstate.p = {{ range = [-1, 1], size = 6 }}\ntree.main = 'A'\nparams.v = {row}\nparams.W = [{}]\n\
             leaf.A.next.p = '[0.6 * p[0] - 0.8 * p[1], 0.8 * p[0] + 0.6 * p[1], p[3], p[4], p[5], \
             sum(W @ (v * p[0])) / {}]'\ncheck.it = {{ avoids = 'p[2] > 1.42', during = 100 }}",
            [row.as_str(); 50].join(", "),
            columns as f64 * 12.5
        ))
    };
    let verdicts = [(2, 10_000), (200, 10_000), (200, 100_000)]
        .map(|(columns, ticks)| through(columns).check("it", &options(ticks)).unwrap().verdict);
    assert_eq!(verdicts, [Verdict::Proved, Verdict::Unknown, Verdict::Proved]);
}
