//! Each limit, just under and just over.

use btspace::{Budget, CheckOptions, Model, ModelFiles, Outcome, Result, Sampling};

use super::{GOOD, load};
use crate::support::model;

#[track_caller]
fn assert_limit(most: usize, message: &str, text: impl Fn(usize) -> String) {
    load(&text(most)).unwrap();
    let Err(error) = load(&text(most + 1)) else { panic!("{} is accepted", most + 1) };
    assert!(error.message().contains(message), "{}", error.message());
}

fn each(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

/// `inner` at this depth.
fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth - 1), close.repeat(depth - 1))
}

#[test]
fn limits_of_a_file() {
    assert_limit(16 << 20, "larger than 16 MiB", |bytes| format!("#{}", " ".repeat(bytes - GOOD.len() - 1)));
    assert_limit(256, "the limit is 256", |count| each(count - 1, |at| format!("state.v{at} = [0, 1]\n")));
    assert_limit(256, "the limit is 256", |count| each(count, |at| format!("input.u{at} = 0\n")));
    assert_limit(256, "the limit is 256", |count| each(count, |at| format!("disturbance.w{at} = [0, 1]\n")));
    assert_limit(256, "the limit is 256", |count| format!("leaf.A.args = [{}]", each(count, |at| format!("'a{at}',"))));
    assert_limit(1000, "the limit is 1000", |count| each(count, |at| format!("check.c{at}.succeeds = true\n")));
    assert_limit(1024, "1024 values", |count| format!("state.y.values = [{}]", each(count, |at| format!("{at},"))));
    assert_limit(1000, "from 1 to 1000", |count| format!("substeps = {count}"));
    assert_limit(400_000_000, "4000000000 ticks", |seconds| format!("horizon = {seconds}"));
    assert_limit(10_000, "10000 nodes", |nodes| format!("tree.t = 'Sequence({}Drive)'", "Drive, ".repeat(nodes - 2)));
    assert_limit(256, "256", |depth| format!("tree.t = '{}'", nested("Invert(", "Drive", ")", depth)));
    assert_limit(256, "256", |depth| format!("define.d = '{}'", nested("sin(", "x", ")", depth)));
}

#[test]
fn deep_and_exploding_input_is_refused() {
    let brackets = format!("define.d = '{}x{}'", "(".repeat(100_000), ")".repeat(100_000));
    let defines = each(1000, |at| format!("define.d{} = 'sin(d{at})'\n", at + 1)) + "define.d0 = 'x'";
    let doubling = each(60, |at| format!("tree.t{} = 'Sequence(t{at}, t{at})'\n", at + 1)) + "tree.t0 = 'Drive'";
    let reused = format!("tree.t = 'Sequence({})'\ntree.long = '{}Drive'", "long, ".repeat(9000), " ".repeat(1 << 20));
    for (text, message) in [(brackets, "256"), (defines, "256"), (doubling, "10000 nodes"), (reused, "64 MiB")] {
        assert!(load(&text).unwrap_err().message().contains(message));
    }
}

#[test]
fn long_lists_are_refused_before_they_are_built() {
    for (text, message) in [
        (format!("params.p = [{}]", "1,".repeat(1 << 20)), "more than 1048576 items in lists"),
        (format!("{}b = 1", "a.".repeat(1 << 21)), "more than 2097152 keys"),
    ] {
        assert!(load(&text).unwrap_err().message().contains(message));
    }
    for item in ["x,", "x<"] {
        let error = load(&format!("define.d = 'min({}x)'", item.repeat(1 << 18))).unwrap_err();
        assert!(error.message().contains("more than 262144 items"), "{}", error.message());
    }
    let error = load(&format!("define.d = '{}x'", "(".repeat(1 << 22))).unwrap_err();
    assert!(error.message().contains("more than 4194304 names"), "{}", error.message());
    let error = load_tree_files([tree(&"<A b=''/>".repeat(1 << 19))]).unwrap_err();
    assert!(error.message().contains("more than 1048576 elements and attributes"), "{}", error.message());
}

#[test]
fn limits_of_a_sampling() {
    let tree = model(GOOD).default_tree();
    let refusal = |sampling: Sampling| tree.map(&sampling).unwrap_err().message().to_owned();
    assert!(refusal(Sampling::new().samples(10_000_000_001)).contains("more than 10000000000 starts"));
    assert!(refusal(Sampling::new().grid([(1 << 28) + 1])).contains("at most 268435456 runs"));
    assert!(refusal(Sampling::new().grid([0])).contains("at least one point"));
    assert!(refusal(Sampling::new().grid([2, 2])).contains("2 sizes"));
}

/// Loads `0.xml` as the tree `file`, with the other files beside it as `1.xml` and so on.
fn load_tree_files(bodies: impl IntoIterator<Item = String>) -> Result<Model> {
    let mut files = ModelFiles::default();
    files.insert("model.toml", format!("{GOOD}tree.file.xml = '0.xml'\ncheck.c.succeeds = true"));
    for (at, body) in bodies.into_iter().enumerate() {
        files.insert(format!("{at}.xml"), format!("<root BTCPP_format='4'>{body}</root>"));
    }
    files.load("model.toml")
}

fn tree(node: &str) -> String {
    format!("<BehaviorTree ID='Main'>{node}</BehaviorTree>")
}

#[test]
fn limits_of_a_tree_file() {
    let assert_limit = |most: usize, message: &str, bodies: &dyn Fn(usize) -> Vec<String>| {
        load_tree_files(bodies(most)).unwrap();
        let Err(error) = load_tree_files(bodies(most + 1)) else { panic!("{} is accepted", most + 1) };
        assert!(error.message().contains(message), "{}", error.message());
    };
    let include = |file: usize| format!("<include path='{file}.xml'/>");
    assert_limit(1000, "1000 files", &|count| vec![include(1).repeat(count), tree("<Drive/>")]);
    assert_limit(64, "64 deep", &|depth| (1..=depth).map(include).chain([tree("<Drive/>")]).collect());
    assert_limit(8192, "8192 bytes", &|bytes| vec![tree(&format!("<ScriptCondition code='{:bytes$}'/>", "x"))]);
    assert_limit(1024, "1024", &|items| {
        vec![tree(&format!("<LoopInt queue='{}'><Drive/></LoopInt>", each(items, |at| format!("{at};"))))]
    });
    assert_limit(256, "256 nodes deep", &|depth| vec![tree(&nested("<Inverter>", "<Drive/>", "</Inverter>", depth))]);
    assert_limit(10_000, "10000 nodes", &|nodes| {
        vec![tree(&format!("<Sequence>{}</Sequence>", "<Drive/>".repeat(nodes - 1)))]
    });
}

/// Tests and rayon's workers both have stacks of 2 MiB.
#[test]
fn the_deepest_expression_in_the_deepest_tree_is_analysed() {
    let native = load(&format!(
        "leaf.Deep.success = '{} < 2'\ntree.deep = '{}'\ncheck.c.succeeds = true",
        nested("abs(", "x", ")", 255),
        nested("Sequence(", "Deep", ")", 256)
    ));
    let leaf = format!("<ScriptCondition code='{} >= 0'/>", nested("1 + (", "x", ")", 128));
    let file = load_tree_files([tree(&nested("<Sequence>", &leaf, "</Sequence>", 256))]);
    for (model, name) in [(native.unwrap(), "deep"), (file.unwrap(), "file")] {
        let (tree, few) = (model.tree(name).unwrap(), Sampling::new().samples(4));
        assert!(model.outline().to_string().contains("Sequence"));
        assert_eq!(tree.simulate(&Sampling::new().at("x", 0)).unwrap().outcome, Outcome::Success);
        assert_eq!(tree.summary(&few).unwrap().outcomes.success, 4);
        let options = CheckOptions::new().tree(name).sampling(few).budget(Budget::new().work(1000));
        assert_eq!(model.check("c", &options).unwrap().verdict, btspace::Verdict::Proved);
    }
}
