//! Files, includes and their limits, and the model that is written for a file.

use btspace::Outcome::Success;
use btspace::{Leaf, Model, ModelFiles, Sampling, TreeFile};

use super::{file, v3, v4};

pub fn root(body: &str) -> String {
    format!("<root BTCPP_format='4'>\n{body}\n</root>")
}

pub fn tree(id: &str, node: &str) -> String {
    format!("<BehaviorTree ID='{id}'>{node}</BehaviorTree>")
}

#[test]
fn includes_are_relative_to_their_file_and_later_trees_replace_earlier_ones() {
    let main = tree("Main", "<Sequence><SubTree ID='A'/><SubTree ID='B'/></Sequence>") + &tree("B", "<Yes id='3'/>");
    let case = file(&root(&format!("<include path='parts/a.xml'/>{main}")))
        .beside("parts/a.xml", &root(&format!("<include path='b.xml'/>{}", tree("A", "<Yes id='1'/>"))))
        .beside("parts/b.xml", &root(&tree("B", "<Yes id='2'/>")));
    case.ends(Success, 0, 13);
}

#[test]
fn of_several_trees_that_no_other_uses_the_model_must_choose_one() {
    let case = file(&root(&(tree("A", "<Yes id='1'/>") + &tree("B", "<Yes id='2'/>"))));
    assert!(case.load().unwrap_err().message().contains("2 trees and no `main_tree_to_execute`"));
    case.option("id = 'B'").ends(Success, 0, 2);
}

#[test]
fn kept_files_load_a_model_whose_folder_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let model = "dt = 1\nstate.x = [0, 1]\ntree.main = { xml = 'main.xml', id = 'A' }";
    let (main, part) = (root("<include path='part.xml'/>"), root(&tree("A", "<AlwaysSuccess/>")));
    for (name, text) in [("model.toml", model), ("main.xml", &main), ("part.xml", &part)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let (path, mut files) = (folder.path().join("model.toml"), ModelFiles::default());
    files.load(&path).unwrap();
    folder.close().unwrap();

    let mut sent: ModelFiles = serde_json::from_str(&serde_json::to_string(&files).unwrap()).unwrap();
    let trace = sent.load(&path).unwrap().default_tree().simulate(&Sampling::new().at("x", 0)).unwrap();
    assert_eq!(trace.outcome, Success);
    assert!(Model::load(&path).is_err());
}

#[test]
fn it_reads_what_the_librarys_lenient_parser_reads() {
    let node = "<!-- a -- b --><ScriptCondition code='t < 1 && t &lt; 2 &amp;&amp;&#10;t > -1' name='é \"/>'/>";
    file(&format!("<!-- first -->\n<?xml version='1.0'?>{}", root(&tree("Main", node)))).ends(Success, 0, 0);
}

#[test]
fn a_file_without_a_format_is_version_3_unless_it_needs_4() {
    let repeat = |child| {
        v3(&format!("<ReactiveSequence><Yes id='2'/><Repeat num_cycles='2'>{child}</Repeat></ReactiveSequence>"))
    };
    repeat("<Yes id='1'/>").ends(Success, 0, 211);
    repeat("<Yes id='1'/>").option("version = 4").ends(Success, 0, 2121);
    repeat("<Yes id='1' _skipIf='false'/>").ends(Success, 0, 2121);
}

#[test]
fn bad_files_get_located_errors() {
    v4("<Sequence>\n<Drive/>\n</Fallback>").refused("malformed XML", 4);
    v4("<Drive name='a/>").refused("quote is not closed", 2);
    file("<root>\n<BehaviorTree>").refused("malformed XML", 2);
    file("\n<html/>").refused("outermost element is <root>", 2);
    file(&root("")).refused("no <BehaviorTree>", 1);
    v4("<Drive/><Drive/>").refused("exactly one child, not 2", 1);
    v4("<Inverter/>").refused("`Inverter` takes exactly one child", 2);
    v4("<Action/>").refused("needs the attribute `ID`", 2);
    v4("<Parallel success_count='3'><Drive/></Parallel>").refused("up to 1", 2);
    v4("<Sleep msec='soon'/>").refused("milliseconds, not `soon`", 2);
    v4("<SubTree ID='Gone'/>").refused("no <BehaviorTree> with the ID `Gone`", 2);
    file(&root("<include path='gone.xml'/>")).refused("cannot read", 2);
    file(&root("<include path='b.xml'/>"))
        .beside("b.xml", &root("\n<include path='./tree.xml'/>"))
        .refused("tree.xml → b.xml → tree.xml", 3);
    file(&root(&format!("{}\n{}", tree("A", "<SubTree ID='B'/>"), tree("B", "<Inverter><A/></Inverter>"))))
        .refused("A → B → A", 3);
}

#[test]
fn blow_ups_are_refused_without_being_expanded() {
    file("<?xml version='1.0'?>\n<!DOCTYPE root [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]><root>&b;</root>")
        .refused("entity", 2);
    v4(&"<Inverter>".repeat(100_000)).refused("nest more than", 2);
    let doubling =
        |level: usize| tree(&format!("T{level}"), &format!("<Sequence><T{0}/><T{0}/></Sequence>", level + 1));
    file(&root(&(0..60).map(doubling).collect::<String>())).refused("more than 10000 nodes", 2);
    let chain = |level: usize| tree(&format!("T{level}"), &format!("<SubTree ID='T{}'/>", level + 1));
    file(&root(&(0..1000).rev().map(chain).collect::<String>())).refused("nodes deep", 2);
    let catching = "<TryCatch catch_on_halt='true'><Drive/>";
    v4(&format!("{}<Drive/>{}", catching.repeat(40), "</TryCatch>".repeat(40))).refused("ways to halt", 2);

    let twice = |level: usize| root(&format!("<include path='{level}.xml'/>").repeat(2));
    let files = (0..40).fold(file(&twice(0)), |case, level| case.beside(&format!("{level}.xml"), &twice(level + 1)));
    files.beside("40.xml", &root(&tree("Main", "<Drive/>"))).refused("includes pass the limit", 2);
}

#[test]
fn the_deepest_tree_runs() {
    let (open, close) = ("<ReactiveSequence><Inverter>".repeat(126), "</Inverter></ReactiveSequence>".repeat(126));
    v4(&format!("{open}<Work id='1' n='2'/>{close}")).ends(Success, 2, 1);
}

#[test]
fn a_tree_file_is_not_part_of_a_native_tree() {
    let error = v4("<Drive/>").with("tree.outer = 'Invert(main)'").load().unwrap_err();
    assert!(error.message().contains("cannot be part of the tree `outer`"), "{error}");
}

#[test]
fn a_model_built_in_rust_takes_a_tree_file() {
    let file = TreeFile::load(v4("<Timeout msec='3000'><Drive/></Timeout>").folder().path().join("tree.xml")).unwrap();
    let model = Model::builder(1).state("x", 0..=1).leaf(Leaf::action("Drive").rate("x", 2)).tree("main", &file);
    let trace = model.build().unwrap().default_tree().simulate(&Sampling::new().at("x", 0)).unwrap();
    assert_eq!(trace.final_state["x"], 6.0);
}
