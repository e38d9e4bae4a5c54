//! `btspace replay`.

use std::io::Read;
use std::path::PathBuf;

use btspace::{Certificate, CheckOptions};

use crate::options::{ModelOptions, assignment, moved_starts};
use crate::output::{OutputOptions, with_progress};
use crate::{Finding, Problem, Result};

/// Verify the certificate of a proof, with no search
#[derive(clap::Args)]
#[command(after_help = "Example:\n  btspace check examples/models/humanoid.toml --out out\n  \
                        btspace replay examples/models/humanoid.toml out/gets_home.cert")]
pub struct ReplayArguments {
    #[command(flatten)]
    model: ModelOptions,
    /// A file that `check --out` wrote
    #[arg(value_name = "CERT")]
    certificate: PathBuf,
    /// Try the certificate although the model has been edited
    #[arg(long)]
    ignore_hash: bool,
    /// The --tree that `check` was given, for a certificate of format 1
    #[arg(long, value_name = "NAME")]
    tree: Option<String>,
    /// Each --at that `check` was given, for a certificate of format 1
    #[arg(long, value_name = "VAR=V|VAR=LO:HI", value_parser = assignment)]
    at: Vec<(String, String)>,
    /// Print one JSON object in place of text
    #[arg(long)]
    json: bool,
}

impl ReplayArguments {
    pub fn run(self) -> Result {
        let model = self.model.load()?;
        let unreadable = |error| Problem::new(format_args!("cannot read {}: {error}", self.certificate.display()));
        let mut bytes = Vec::new();
        std::fs::File::open(&self.certificate)
            .and_then(|file| file.take(Certificate::MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        let options = if self.ignore_hash { CheckOptions::new().ignore_hash() } else { CheckOptions::new() };
        let options = self.tree.iter().fold(options, |options, tree| options.tree(tree));
        let report = with_progress(|progress| {
            model.replay(&String::from_utf8_lossy(&bytes), &options.sampling(moved_starts(&self.at, progress)))
        })?;
        OutputOptions { out: None, json: self.json }.deliver(&report, || Ok(Vec::new()))?;
        Ok(if report.valid { Finding::Fine } else { Finding::Refuted })
    }
}
