// The sections that only read: verdicts, trees, chattering, lemmas, the comparison and the model.

const VERDICTS = {
  refuted: ["✗", "a run breaks the claim"],
  unknown: ["?", "neither proved nor refuted"],
  unrefuted: ["○", "held in every sample, which is no proof"],
  proved: ["✓", "true for every start and disturbance"],
};

const badge = (verdict, text = verdict) => el(`span.badge.${verdict}`, `${VERDICTS[verdict][0]} ${text}`);
const tag = (kind) => el(`span.tag.${kind}`, kind);

/** What is certain and what was only seen, always in these two places. */
function evidence(proved, sampled) {
  const side = (kind, lines) =>
    el(`div.side.${kind}`, tag(kind), el("ul", lines.filter(Boolean).map((line) => el("li", line))));
  return el("div.evidence", proved.some(Boolean) ? side("proved", proved) : null, side("sampled", sampled));
}

function remarks(entries) {
  const given = entries.filter(([, text]) => text);
  return given.length > 0 && el("dl", given.map(([label, text]) => [el("dt", label), el("dd", prose(text))]));
}

function checkCard(check, showRun) {
  // Rounding could make a bound false, so proved bounds are written in full.
  const proved = [
    check.verdict === "proved" && "holds for every such start and disturbance",
    check.proved_tau != null && `τ ≤ ${check.proved_tau} s`,
    check.proved_margin > 0 && `margin ≥ ${check.proved_margin}`,
    check.proved_fraction != null && `only for about ${percent(Math.min(check.proved_fraction, 0.99999))} of the starts`,
  ];
  const sampled = [
    (check.verdict === "unrefuted" ? "no violation in " : "") + some(check.samples, "run"),
    check.tau != null && `τ = ${seconds(check.tau)}`,
    check.margin != null && `margin = ${number(check.margin)}`,
    check.dwell != null && `shortest rest = ${seconds(check.dwell)}`,
    check.max_step != null && `largest step = ${number(check.max_step)}`,
  ];
  const doubt = check.unknown;
  return el(
    `article.card.${check.verdict}`,
    el("h3", badge(check.verdict), " ", check.name),
    el("p", "Claim: tree ", el("b", check.tree), prose(` ${check.claim}.`), el("br"), prose(`Starts: ${check.starts ?? "all of the model's"}.`)),
    evidence(proved, sampled),
    remarks([
      ["Witness", check.witness?.account],
      ["Confirmed", check.confirmed && "The witness breaks the claim in exact arithmetic too."],
      ["Caution", check.confirmed === false && "This is a run in floats, not shown to break the claim in exact arithmetic."],
      ["Why", doubt?.why],
      ["Where", doubt?.where && `from ${stateText(doubt.where)}`],
      ["Try", doubt?.try],
      ["Assumes", check.assumption],
      ...check.warnings.map((warning) => ["Warning", warning]),
    ]),
    showRun && el("button", { click: showRun }, check.witness ? "Show the witness" : "Show the worst run"),
  );
}

function provedRegionLines({ report: { proved }, stopped }) {
  if (!proved) return [];
  if (proved.blocked_by) return [`nothing: ${proved.blocked_by}`];
  const share = proved.fraction >= 1 ? 100 : `at least ${Math.min(Math.floor(proved.fraction * 1e4 + 1e-6), 9999) / 100}`;
  return [
    proved.tau == null ? "no start is proved to succeed" : `${share} % of the starts succeed`,
    proved.tau != null && `τ ≤ ${proved.tau} s from those`,
    stopped && `the proof stopped because ${stopped}; more may be provable`,
  ];
}

function regionCard(data) {
  const { map } = data.report;
  const share = (outcome, words) => map.outcomes[outcome] > 0 && `${percent(map.outcomes[outcome] / map.points)} ${words}`;
  const causes = (counts) => Object.keys(counts).slice(0, 8).join(", ");
  const sampled = [
    `${percent(map.success_fraction)} of ${some(map.points, "start")} succeed`,
    map.tau != null && `τ = ${seconds(map.tau)}, mean ${number(map.mean_time)} s`,
    share("failure", `fail, by ${causes(map.failed_by)}`),
    share("running", `are still running after ${seconds(map.horizon)}`),
    share("diverged", `diverge: ${causes(map.diverged_by)}`),
  ];
  return el(
    "article.card",
    el("h3", `Region of attraction of tree ${map.tree}`),
    evidence(provedRegionLines(data), sampled),
    remarks([
      ["Note", !map.can_finish && "The tree has no way to finish: its root is always Running."],
      ["Never acted", map.never_acted.join(", ")],
    ]),
  );
}

function verdictsSection(data, explorer) {
  const { checks, omitted } = data.report;
  const groups = Object.keys(VERDICTS).map((verdict) => checks.filter((check) => check.verdict === verdict));
  const tally = (group) => el("li", badge(group[0].verdict, `${group.length} ${group[0].verdict}`), ` ${VERDICTS[group[0].verdict][1]}`);
  const card = (check) => {
    const at = data.views.findIndex((view) => view.summary.check === check.name);
    return checkCard(check, at >= 0 && (() => explorer.jumpTo(at)));
  };
  return section(
    "verdicts",
    "Verdicts",
    checks.length ? el("ul.tally", groups.filter((group) => group.length).map(tally)) : el("p", "The model has no checks."),
    remarks([
      ["Starts moved", data.moved.join(", ")],
      ...data.warnings.map((warning) => ["Warning", warning]),
      ...omitted.map((reason) => ["Omitted", reason]),
    ]),
    el("div.cards", groups.flat().map(card), regionCard(data)),
    el("p.note", tag("proved"), " figures hold for every real start and disturbance. ", tag("sampled"),
      " figures come from finitely many runs, which can miss the worst. τ is the longest time to Success or to the goal."),
  );
}

function treesSection({ trees, report }) {
  const diagram = ([name, { diagram }]) => {
    const image = el("img", { src: `data:image/svg+xml,${encodeURIComponent(diagram)}`, alt: `Diagram of tree ${name}` });
    return el("details", { open: name === report.map.tree }, el("summary", name), scroller(`Tree ${name}`, image));
  };
  const mainFirst = Object.entries(trees).sort(([a], [b]) => (b === report.map.tree) - (a === report.map.tree));
  return section(
    "trees",
    "Trees",
    mainFirst.map(diagram),
    el("p.note", "→ is a Sequence, ? a Fallback and ⇉ a Parallel; * marks memory. Diamonds are decorators. Of the leaves, boxes are actions and ovals conditions."),
  );
}

function chatterSection({ tree, not_applicable, boundaries, runs, max_switches, mean_switches, min_dwell, shortest_rest }) {
  const row = (each) => [
    each.between.join(" | "),
    ...[each.points, each.crossing, each.chattering, each.repelling, each.undecided].map(count),
    each.witness && stateText(each.witness),
  ];
  const titles = ["Boundary", ">Points", ">Crossing", ">Chattering", ">Repelling", ">Undecided", "Chatters most at"];
  const worstFirst = [...boundaries].sort((a, b) => (b.chattering > 0) - (a.chattering > 0));
  const rest = shortest_rest
    ? `The shortest rest is ${seconds(min_dwell)}: ${shortest_rest.action}, in the run from ${stateText(shortest_rest.start)}.`
    : "No action stopped and then acted again.";
  return section(
    "chattering",
    "Chattering",
    el("p", tag("sampled"), ` In ${some(runs, "run")} of tree ${tree}, the acting leaves change at most `,
      `${some(max_switches, "time")}, and ${mean_switches.toFixed(1)} on average. ${rest}`),
    boundaries.length
      ? table("Switching boundaries", titles, worstFirst.map(row))
      : el("p", not_applicable ? prose(`The λ test does not apply: ${not_applicable}.`) : "No switching boundary was found."),
  );
}

function premiseList(premises) {
  const item = ({ name, holds, textbook, witness, detail }) =>
    el(
      "li",
      el(holds ? "b" : "b.fails", holds ? "holds" : "fails"),
      ` ${name}${textbook ? " (textbook; not needed)" : ""}`,
      detail && el("div.note", prose(witness ? `at ${stateText(witness)}: ${detail}` : detail)),
    );
  const needed = premises.filter((premise) => !premise.textbook);
  const summary = `${needed.filter((premise) => premise.holds).length} of ${needed.length} needed premises hold`;
  return premises.length > 0 && el("details", el("summary", summary), el("ul", premises.map(item)));
}

function lemmasSection({ tree, points, nominal_disturbances, nodes }) {
  const share = (starts) => (starts == null ? "–" : percent(starts / points));
  const notation = (node) => el("code", node.length > 160 ? `${node.slice(0, 159)}…` : node);
  const safety = (lemma) => [
    ["Safety of ", el("b", lemma.check)],
    [
      lemma.applies ? "applies" : "does not apply",
      el("div.note", `Step ${number(lemma.step)} is allowed; the longest seen is ${number(lemma.largest_step)}.`),
      lemma.assumptions.map((assumption) => el("div.note", prose(`Assumes: ${assumption}`))),
      premiseList(lemma.premises),
    ],
    ...Array(4).fill(""),
  ];
  const rows = nodes.flatMap((lemma) => [
    [
      notation(lemma.node),
      [lemma.applies ? "applies" : "does not apply", lemma.reason && el("div.note", prose(lemma.reason)), premiseList(lemma.premises)],
      share(lemma.predicted),
      share(lemma.attracted),
      seconds(lemma.tau_bound),
      seconds(lemma.tau_on_predicted ?? lemma.tau),
    ],
    ...lemma.safety.map(safety),
  ]);
  const titles = ["Node", "Lemma", ">Predicted R′", ">Measured R′", ">Predicted τ ≤", ">Measured τ"];
  return section(
    "lemmas",
    "Lemmas",
    el("p", tag("sampled"), ` Each node of tree ${tree} is taken as a tree of its own, from ${some(points, "start")}`,
      nominal_disturbances ? " with nominal disturbances." : "."),
    nodes.length
      ? [
          table("Lemmas", titles, rows),
          el("p.note", "R′ is where a node is Running and goes on to succeed. Where the lemma applies, τ is measured ",
            "over the predicted region. In the premises, 1 is a child and 2 the children after it; H is the part of ",
            "R2′ in which 2 is ticked, and G = S1 ∩ S2."),
        ]
      : el("p", "No node has two children, so there is nothing to compose."),
  );
}

function comparisonSection({ trees }, views, explorer) {
  const [first] = trees;
  const outcomes = ["success", "failure", "running", "diverged"].filter((kind) => trees.some((tree) => tree.outcomes[kind]));
  const row = (tree) => {
    const at = views.findIndex(({ summary }) => summary.tree === tree.name && !summary.check);
    return [
      at < 0 ? tree.name : el("button", { click: () => explorer.jumpTo(at), title: "Show its map" }, tree.name),
      ...outcomes.map((kind) => percent(tree.outcomes[kind] / tree.points)),
      seconds(tree.tau),
      tree.mean_time == null ? "–" : `${number(tree.mean_time)} s`,
      tree.mean_switches.toFixed(1),
      seconds(tree.min_dwell),
      ...[tree.gained, tree.lost].map((starts) => (tree === first ? "" : count(starts))),
    ];
  };
  const shares = outcomes.map((kind) => `>${kind[0].toUpperCase()}${kind.slice(1)}`);
  const titles = ["Tree", ...shares, ">τ", ">Mean time", ">Mean switches", ">Shortest rest", ">Gained", ">Lost"];
  return section(
    "comparison",
    "Comparison",
    el("p", tag("sampled"), ` Every tree runs from the same ${some(first.points, "start")}, for up to `,
      `${seconds(first.horizon)}. Starts are gained and lost against ${first.name}.`),
    table("Comparison of the trees", titles, trees.map(row)),
  );
}

function modelSection({ model, sources, report, moved, seed }) {
  const text = ({ name, text }, at) => el("details", { open: at === 0 }, el("summary", name), scroller(name, el("pre", text)));
  const params = Object.entries(model.params).map(([name, value]) => `${name} = ${value}`);
  const drawn = seed == null ? "nominal in the maps" : `drawn from seed ${seed} in the maps`;
  return section(
    "model",
    "Model",
    remarks([
      ["Made by", `btspace ${report.version}`],
      ["Tick", `${model.dt} s`],
      ["Horizon", seconds(report.map.horizon)],
      ["Parameters used", params.join(", ")],
      ["Starts moved", moved.join(", ")],
      ["Disturbances", Object.keys(model.disturbances).length > 0 && drawn],
    ]),
    sources.map(text),
  );
}

