//! Advice names options, and each way of calling btspace spells them differently. All spellings are here.

/// Who reads the advice in errors and results. See [`Error::for_caller`](crate::Error::for_caller) and
/// [`Sampling::caller`](crate::Sampling::caller).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caller {
    /// Advice names methods, such as `Sampling::horizon`.
    #[default]
    Rust,
    /// Advice names flags, such as `--horizon`.
    CommandLine,
    /// Advice names keywords, such as `horizon=`.
    Python,
}

/// An option of a call that advice can point to.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CallOption {
    Horizon,
    Runs,
    Seed,
    /// The seconds that a check may take.
    Seconds,
    Work,
    Memory,
    SampleOnly,
    /// A starting value for each of these variables.
    StartAt(Vec<String>),
    /// A range of starts for this variable.
    StartBetween(String),
    /// The choice of this tree.
    Tree(String),
    /// A sweep over both values of this boolean parameter.
    VaryBoolean(String),
    /// Saving the files of a check.
    SaveChecks,
}

impl Caller {
    /// The option as this caller writes it.
    pub(crate) fn spell(self, option: &CallOption) -> String {
        let pick = |command_line: &str, rust: &str, python: &str| match self {
            Self::CommandLine => command_line.to_owned(),
            Self::Rust => format!("`{rust}`"),
            Self::Python => format!("`{python}`"),
        };
        match option {
            CallOption::Horizon => pick("--horizon", "Sampling::horizon", "horizon="),
            CallOption::Runs => pick("--runs N", "Sampling::runs", "runs="),
            CallOption::Seed => pick("--seed N", "Sampling::seed", "seed="),
            CallOption::Seconds => pick("--budget", "Budget::seconds", "Budget(seconds=…)"),
            CallOption::Work => pick("--work", "Budget::work", "Budget(work=…)"),
            CallOption::Memory => pick("--memory", "Budget::memory_mib", "Budget(memory_mib=…)"),
            CallOption::SampleOnly => pick("--sample", "CheckOptions::sample_only", "prove=False"),
            CallOption::StartAt(variables) => {
                let each = |spelt: fn(&String) -> String| variables.iter().map(spelt).collect::<Vec<_>>();
                pick(
                    &each(|name| format!("--at {name}=VALUE")).join(" "),
                    &format!("Sampling::{}", each(|name| format!("at({name:?}, …)")).join(".")),
                    &format!("at={{{}}}", each(|name| format!("{name:?}: …")).join(", ")),
                )
            }
            CallOption::StartBetween(name) => pick(
                &format!("--at {name}=LO:HI"),
                &format!("Sampling::between({name:?}, lo, hi)"),
                &format!("at={{{name:?}: (lo, hi)}}"),
            ),
            CallOption::Tree(name) => {
                pick(&format!("--tree {name}"), &format!("Model::tree({name:?})"), &format!("model.tree({name:?})"))
            }
            CallOption::VaryBoolean(name) => pick(
                &format!("--vary {name}=false,true"),
                &format!("Vary::values({name:?}, [false, true])"),
                &format!("{{{name:?}: [False, True]}}"),
            ),
            CallOption::SaveChecks => {
                pick("`btspace check --out DIR`", "CheckReport::files", "model.check_all().save(…)")
            }
        }
    }
}
