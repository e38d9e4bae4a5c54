//! The limits past which input is refused. `docs/model.md` states them for users.

/// Bytes in a model or tree file.
pub const FILE_BYTES: u64 = 16 << 20;
/// Items of all the lists in a model file.
pub const LIST_ITEMS: usize = 1 << 20;
/// Keys in a model file, where each part of a dotted key counts.
pub const KEYS: usize = 1 << 21;
/// Elements and attributes in one tree file.
pub const MARKUP_PARTS: usize = 1 << 20;
/// Names, numbers and signs in one expression.
pub const TOKENS: usize = 1 << 22;
/// Depth of an expression, defines included, and of a tree.
pub const NESTING: usize = 256;
/// Nodes in one tree, once named trees are expanded.
pub const TREE_NODES: usize = 10_000;
/// Nodes in all of a model's trees together.
pub const MODEL_NODES: usize = 200_000;
/// Distinct subexpressions in a model or in one tick.
pub const EXPRESSIONS: usize = 2_000_000;
/// Bytes of a model's expressions, tree notation and scripts, with each counted at every use.
pub const EXPANDED_BYTES: usize = 64 << 20;
/// State variables, inputs and disturbances, each; and the arguments of a leaf.
pub const VARIABLES: usize = 256;
/// State variables that are pinned to a start, as blackboard entries are. They do not count as [`VARIABLES`].
pub const PINNED_VARIABLES: usize = 4096;
/// Checks in a model.
pub const CHECKS: usize = 1000;
/// Values of one discrete variable.
pub const DISCRETE_VALUES: usize = 1024;
/// Children of a node whose every order is compared.
pub const REORDERED_CHILDREN: usize = 6;
/// Rows of a sweep.
pub const SWEEP_ROWS: usize = 10_000;
/// Integration steps in a tick.
pub const SUBSTEPS: u32 = 1000;
/// Ticks in a sampled run.
pub const TICKS: u64 = 4_000_000_000;
/// Ticks in a recorded run.
pub const TRACE_TICKS: u64 = 2_000_000;
/// Bytes that are read of a witness file.
pub const WITNESS_BYTES: u64 = 1 << 30;
/// Bytes in a certificate.
pub const CERTIFICATE_BYTES: u64 = 256 << 20;
/// Bytes of the state graph that a certificate may ask for.
pub const GRAPH_BYTES: u64 = 16 << 30;
/// Cells in the table of a recorded run.
pub const TRACE_CELLS: u64 = 100_000_000;
/// Starts in one sampling.
pub const POINTS: u64 = 10_000_000_000;
/// Starts whose results are kept one by one.
pub const KEPT_POINTS: u64 = 1 << 28;
/// Runs in a row of a sweep that is set against the first.
pub const PAIRED_RUNS: u64 = 1 << 24;
/// Starts in a search for switching boundaries or a test of the lemmas.
pub const PROBED_POINTS: u64 = 1 << 22;
/// Starts times the children of one node, in a test of the lemmas.
pub const CHILD_RUNS: u64 = 1 << 27;
/// Files that a tree file includes, directly or not. Together they may have [`FILE_BYTES`].
pub const INCLUDES: usize = 1000;
/// Depth of includes.
pub const INCLUDE_DEPTH: usize = 64;
/// Bytes in one script of a tree file.
pub const SCRIPT_BYTES: usize = 8192;
/// Pairs of a node in a tree file and a node above it that can halt it.
pub const HALTS: usize = 200_000;
/// Rounds of a tree file's loops in one tick, beyond those that its counts call for.
pub const ROUNDS: u64 = 10_000;
/// Rounds in one tick, whatever the counts. A loop that has a count gets twice as many.
pub const BOUNDED_ROUNDS: u64 = 1_000_000;
/// Bytes in a file of data: an array, a table, a network or its weights.
pub const DATA_BYTES: u64 = 64 << 20;
/// Numbers in all of a model's files of data together.
pub const DATA_NUMBERS: usize = 1 << 24;
/// Axes of an array or a table.
pub const ARRAY_AXES: usize = 8;
/// Elements of one array.
pub const ARRAY_ELEMENTS: usize = 1 << 23;
/// Elements of an array that each become an expression, as in `2 * A`.
pub const COMPUTED_ELEMENTS: usize = 1 << 18;
/// Elements that are copied or computed while a model loads.
pub const ARRAY_WORK: usize = 1 << 26;
/// Elements of a parameter that is listed among a model's parameters, and so in results and witnesses.
pub const LISTED_ELEMENTS: usize = 256;
/// Nodes, names and attributes in an ONNX file.
pub const NETWORK_PARTS: usize = 200_000;
/// Trees in a file that is linted. Together they may have [`MODEL_NODES`].
pub const LINT_TREES: usize = 1000;
/// The vertices, the blocks run and the bytes of one search by the linter. Past them it tries a coarser one.
pub const LINT_VERTICES: usize = 300_000;
pub const LINT_BLOCKS: u64 = 10_000_000;
pub const LINT_BYTES: usize = 256 << 20;
