//! What several test files need.

use btspace::Model;

/// The path of a model in `examples/models`, such as `pitfalls/slow_check`.
pub fn example_path(name: &str) -> String {
    format!("{}/examples/models/{name}.toml", env!("CARGO_MANIFEST_DIR"))
}

pub fn example(name: &str) -> Model {
    Model::load(example_path(name)).unwrap()
}

pub fn model(text: &str) -> Model {
    Model::from_toml(text).unwrap()
}

/// A Fallback of actions that share x from 0 to `count`. `A3` acts from 3 to 4, and takes a step of 0.5 down.
pub fn stages(count: usize) -> Model {
    let leaf = |at| format!("leaf.A{at} = {{ failure = 'x > {at} + 1', next.x = 'x - 0.5' }}\n");
    let (leaves, names): (String, String) = (0..count).map(|at| (leaf(at), format!(", A{at}"))).unzip();
    model(&format!(
        "dt = 1\nstate = {{ x = [0, {count}], y = [0, 1] }}\nleaf.Done.condition = 'x <= 0'\n{leaves}\
         tree.main = 'Fallback(Done{names})'"
    ))
}

/// What the `btspace` command did.
#[cfg(feature = "cli")]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

#[cfg(feature = "cli")]
impl Ran {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

/// Runs the command in the project's folder.
#[cfg(feature = "cli")]
pub fn btspace(arguments: &[&str]) -> Ran {
    btspace_in(env!("CARGO_MANIFEST_DIR"), arguments)
}

#[cfg(feature = "cli")]
pub fn btspace_in(folder: impl AsRef<std::path::Path>, arguments: &[&str]) -> Ran {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_btspace"));
    let output = command.args(arguments).current_dir(folder).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}
