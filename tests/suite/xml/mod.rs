//! BehaviorTree.CPP trees. `tests/differential` compares version 4 with the library itself.

mod blackboard;
#[cfg(feature = "cli")]
mod commands;
mod files;
mod leaves;
mod library;
mod nav2;
mod random;
mod rules;
mod starter;
mod types;

use btspace::{Error, Model, Outcome, Result, Sampling, Trace};

/// A tick lasts 1 s, and `t` counts them. `Yes` and `No` finish at once, and `Work` and `Fail` after `n` ticks.
/// Each appends its `id`, a digit, to `log` when it finishes. `Drive` moves `x` for ever.
const BASE: &str = r#"
dt = 1
horizon = 20
plant.next.t = "t + 1"
state.t = { range = [0, 1], start = 0 }
state.x = { range = [0, 1], start = 0 }
state.log = { range = [0, 1], start = 0 }
leaf.Yes = { args = ["id"], condition = "true", on_success.log = "10 * log + id" }
leaf.No = { args = ["id"], condition = "false", on_failure.log = "10 * log + id" }
leaf.Before = { args = ["time"], condition = "t < time" }
leaf.Work = { args = ["id", "n"], success = "elapsed >= n", on_success.log = "10 * log + id" }
leaf.Fail = { args = ["id", "n"], failure = "elapsed >= n", on_failure.log = "10 * log + id" }
leaf.Drive = { rate.x = 1 }
"#;

/// A model over one tree file.
#[derive(Clone)]
struct Case {
    files: Vec<(String, String)>,
    options: String,
    more: String,
}

fn file(text: &str) -> Case {
    Case { files: vec![("tree.xml".to_owned(), text.to_owned())], options: String::new(), more: String::new() }
}

/// The root node starts on line 2.
fn v4(root: &str) -> Case {
    file(&format!("<root BTCPP_format='4'><BehaviorTree ID='Main'>\n{root}\n</BehaviorTree></root>"))
}

fn v3(root: &str) -> Case {
    file(&format!("<root><BehaviorTree ID='Main'>\n{root}\n</BehaviorTree></root>"))
}

const V4: &str = "BTCPP_format='4'";

fn with_subtree(format: &str, main: &str, subtree: &str) -> Case {
    file(&format!(
        "<root {format} main_tree_to_execute='Main'><BehaviorTree ID='Main'>\n{main}</BehaviorTree>\n\
         <BehaviorTree ID='Sub'>{subtree}</BehaviorTree></root>"
    ))
}

impl Case {
    /// Adds a key to the tree's table.
    fn option(mut self, line: &str) -> Self {
        self.options += &format!("{line}\n");
        self
    }

    /// Adds top-level keys to the model.
    fn with(mut self, lines: &str) -> Self {
        self.more += &format!("{lines}\n");
        self
    }

    fn beside(mut self, name: &str, text: &str) -> Self {
        self.files.push((name.to_owned(), text.to_owned()));
        self
    }

    fn folder(&self) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let model =
            ("model.toml".to_owned(), format!("{BASE}{}[tree.main]\nxml = 'tree.xml'\n{}", self.more, self.options));
        for (name, text) in self.files.iter().chain([&model]) {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        folder
    }

    fn load(&self) -> Result<Model> {
        Model::load(self.folder().path().join("model.toml"))
    }

    /// The run, which the sampler's lanes must end in the same way.
    fn run(&self) -> Trace {
        let tree = self.load().unwrap().default_tree();
        let (trace, summary) = (tree.simulate(&Sampling::new()).unwrap(), tree.summary(&Sampling::new()).unwrap());
        assert_eq!(summary.tau, (trace.outcome == Outcome::Success).then_some(trace.time));
        assert_eq!(summary.outcomes.failure, u64::from(trace.outcome == Outcome::Failure));
        assert_eq!(summary.outcomes.diverged, u64::from(trace.outcome == Outcome::Diverged));
        trace
    }

    #[track_caller]
    fn ends(&self, outcome: Outcome, ticks: u64, log: u64) -> Trace {
        let trace = self.run();
        assert_eq!(
            (trace.outcome, trace.ticks, trace.final_state["log"]),
            (outcome, ticks, log as f64),
            "{:?}",
            trace.reason
        );
        trace
    }

    #[track_caller]
    fn throws(&self, words: &str) {
        let reason = self.run().reason.unwrap_or_default();
        assert!(reason.contains("throws") && reason.contains(words), "{reason}");
    }

    /// The warnings about the tree file.
    fn warnings(&self) -> String {
        let warnings = self.load().unwrap().warnings();
        warnings.iter().filter(|each| !each.message().contains("no tree uses")).map(ToString::to_string).collect()
    }

    #[track_caller]
    fn warns(&self, words: &str) -> &Self {
        assert!(self.warnings().contains(words), "{}", self.warnings());
        self
    }

    #[track_caller]
    fn refused(&self, words: &str, line: usize) -> Error {
        let error = self.load().expect_err("the model loads");
        assert!(error.message().contains(words) && error.line() == Some(line), "{error}");
        error
    }
}
