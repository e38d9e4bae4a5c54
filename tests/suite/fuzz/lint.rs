//! What the linter reads: tree files that include each other, and files of node models.

use btspace::{LintOptions, ModelFiles};
use fastrand::Rng;

use super::grammar::{number, pick, tree_file};
use super::{CART, briefly, edited, fuzz, mutate, printed};

fn nodes_model(rng: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..rng.usize(1..5) {
        let tag = pick(rng, "Action Action Condition Control Decorator SubTree");
        text += &format!("<{tag} ID='{}'>", pick(rng, "Drive Home Wait Jump Part Either RoundRobin Sleep drive"));
        for _ in 0..rng.usize(..3) {
            let default = if rng.bool() { number(rng) } else { pick(rng, "{x} {=} {@x} {} fast 1;2 0,5") };
            let (port, name) = (pick(rng, "input output inout"), pick(rng, "pace x wrap_around name _skipIf"));
            text += &format!("<{port}_port name='{name}' default='{default}'>About it</{port}_port>");
        }
        text += &format!("</{tag}>\n");
    }
    format!("<root BTCPP_format='4'><TreeNodesModel>\n{text}</TreeNodesModel></root>")
}

fn files(rng: &mut Rng) -> [(&'static str, String); 3] {
    let include = format!("<include path='{}'/>", pick(rng, "other.xml other.xml nodes.xml cart.xml none.xml ."));
    let first = rng.choice(["", "", &include, "<!-- btspace: allow unreachable, starved -->"]).unwrap();
    let main = tree_file(rng).replacen('\n', &format!("\n{first}"), 1);
    let main = main.replace("format=\"4\"", pick(rng, "format='4' format='4' format='3' other=''"));
    let other = tree_file(rng).replace("\"Dock\"", "\"Other\"");
    let mut files = [("cart.xml", main), ("other.xml", other), ("nodes.xml", nodes_model(rng))];
    let damaged = &mut files[rng.usize(..3)].1;
    *damaged = edited(damaged, rng.usize(..3), rng, mutate::any_text);
    files
}

#[test]
fn tree_files_and_node_models() {
    let folder = tempfile::tempdir().unwrap();
    let [main, nodes, model] = ["cart.xml", "nodes.xml", "cart.toml"].map(|name| folder.path().join(name));
    std::fs::write(&model, CART.replace("version = 4,", "free = true, nodes_model = 'nodes.xml',")).unwrap();
    fuzz(100, files, |files, rng| {
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        printed(ModelFiles::default().load(&model).map(|model| model.outline()));
        let (path, mut is_searched) = (rng.choice([&main, &main, &model, folder.path()]).unwrap(), false);
        briefly(|progress| {
            let options = LintOptions::new().nodes_model(&nodes).progress(progress);
            let Some(report) = printed(btspace::lint([path], &options)) else { return };
            assert!(serde_json::from_str::<serde_json::Value>(&report.to_sarif()).is_ok());
            is_searched = report.findings.iter().all(|finding| finding.rule != "invalid");
        });
        is_searched
    });
}
