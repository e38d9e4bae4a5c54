//! State-space analysis of behavior trees.
//!
//! A tree is a map (f, r, Δt) on ℝⁿ: r splits the states into the *success*, *failure* and *running*
//! regions, and f moves the state by one tick. Its *region of attraction* is the starts from which it
//! comes to succeed, and τ is the longest that takes.
//!
//! A [`Model`] holds the variables, the trees and the checks. Each [`BehaviorTree`] of it is lowered to
//! one tick program, which a sampler runs on many points ([`BehaviorTree::map`]) and a prover on sets
//! of them ([`Model::check`], [`BehaviorTree::prove_region`]). Results are plain data that print as
//! text, serialize as JSON and draw a [`Figure`].
//!
//! ```
//! use btspace::{Check, CheckOptions, Leaf, Model, Node, Sampling, Verdict};
//!
//! let stand = Leaf::action("Stand").success("z >= 1").next("z", "z + 0.25");
//! let walk = Leaf::action("Walk").success("x <= 0").next("x", "x - 0.5");
//! let model = Model::builder(1.0)
//!     .state("x", 0.0..=2.0)
//!     .state("z", 0.0..=1.0)
//!     .tree("main", Node::sequence([stand, walk]))
//!     .check("gets_home", Check::succeeds().within(8))
//!     .build()?;
//!
//! let map = model.default_tree().map(&Sampling::new().grid([32]))?;
//! assert_eq!(map.summary.tau, Some(4.0 + 4.0));
//! assert_eq!(model.check("gets_home", &CheckOptions::new())?.verdict, Verdict::Proved);
//! # Ok::<(), btspace::Error>(())
//! ```

mod analysis;
mod behavior_tree;
mod caller;
mod error;
mod eval;
mod expr;
mod falsify;
mod kernel;
mod limits;
mod load;
mod model;
mod progress;
mod prove;
mod render;
mod sample;
mod tick;

pub use {indexmap, nalgebra, ndarray};

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct Manual;

pub use analysis::chance::{Probability, Solution};
pub use analysis::chatter::{BoundaryClass, BoundaryPoint, Chatter, ShortestRest, SwitchingBoundary};
pub use analysis::check::{
    CertificateReport, CheckOptions, CheckReport, CheckResult, Doubt, DoubtCause, HintReport, ProofPart, Verdict,
    Witness, WitnessChoice, WitnessDisturbances, WitnessEvent,
};
pub use analysis::compare::{ComparedTree, Comparison, Contrast, Estimate, Switching};
pub use analysis::lemmas::{ChildRegions, CompositionLemma, Lemmas, Premise, SafetyLemma};
pub use analysis::lint::{LintFinding, LintLevel, LintOptions, LintReport, LintStep, lint};
pub use analysis::map::{LongerRuns, Map, MapAxis, MapPlan, MapShard, ProvedMap, ProvedRegion, Summary};
pub use analysis::report::{Report, ReportOptions};
pub use analysis::show::{ModelOutline, NodeKind, NodeOutline, Outline, VariableOutline};
pub use analysis::simulate::{Trace, WitnessReplay};
pub use analysis::sweep::{Sweep, SweepPlan, SweepRow, Vary, VerdictFlip};
pub use analysis::{Inapplicable, Outcome, Outcomes, Sampling};
pub use behavior_tree::BehaviorTree;
pub use error::{Error, Result, Warning};
pub use expr::Formula;
pub use kernel::{Certificate, ProofMethod};
pub use load::{ModelFiles, TickDriver, TreeFile};
pub use model::{Check, Integrator, Leaf, Model, ModelBuilder, Network, Node, State, Status, Value, Variable};
pub use progress::Progress;
pub use prove::{Budget, ProofLimit};
pub use render::{Figure, MapLayer, OutputFile};
// For the command line and the Python package alone.
#[doc(hidden)]
pub use {caller::Caller, render::OutdatedFile};
