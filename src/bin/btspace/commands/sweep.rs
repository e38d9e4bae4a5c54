//! `btspace sweep`.

use btspace::Vary;

use crate::options::{CheckOption, ModelOptions, SamplingOptions, TreeOption, assignment};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Result};

/// Vary one or two parameters, and find where a check's verdict flips
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  btspace sweep examples/models/battery.toml --vary reserve=0:20:6 --check never_empty"
)]
pub struct SweepArguments {
    #[command(flatten)]
    model: ModelOptions,
    /// Give a parameter N values from LO to HI, or those listed as in PARAM=1,2,5; repeat for a second
    #[arg(long, value_name = "PARAM=LO:HI:N", value_parser = vary, required = true)]
    vary: Vec<Vary>,
    #[command(flatten)]
    tree: TreeOption,
    #[command(flatten)]
    check: CheckOption,
    #[command(flatten)]
    sampling: SamplingOptions,
    #[command(flatten)]
    output: OutputOptions,
}

fn vary(text: &str) -> std::result::Result<Vary, String> {
    const FORMS: &str = "expected PARAM=LO:HI:N, or a list such as PARAM=1,2,5";
    let (param, values) = if text.contains('=') { assignment(text)? } else { return Err(FORMS.to_owned()) };
    match *values.split(':').collect::<Vec<_>>() {
        [list] if !list.is_empty() => Ok(Vary::values(&param, list.split(','))),
        [lo, hi, count] => {
            let count = count.trim().parse().map_err(|_| format!("N is the number of values, so not `{count}`"))?;
            Ok(Vary::range(&param, lo, hi, count))
        }
        _ => Err(FORMS.to_owned()),
    }
}

impl SweepArguments {
    pub fn run(self) -> Result {
        let tree = self.tree.pick(&self.model.load()?, self.check.name())?;
        self.output.prepare()?;
        let sweep =
            with_progress(|progress| tree.sweep(&self.vary, &self.check.narrow(self.sampling.sampling(progress))))?;
        self.output.deliver(&sweep, || Ok(sweep.files()))?;
        Ok(Finding::Fine)
    }
}
