// The sections that only read: verdicts, trees, chattering, lemmas, the comparison and the model.
// What they say of a result is worded in `findings.rs`. Only headings and layout are here.

const VERDICTS = {
  refuted: ["✗", "a run breaks the claim, or its probability is too low"],
  unknown: ["?", "neither proved nor refuted"],
  unrefuted: ["○", "held in every sample or often enough, which is no proof"],
  proved: ["✓", "true for every start and disturbance, or with its probability"],
};

const badge = (verdict, text = verdict) => el(`span.badge.${verdict}`, `${VERDICTS[verdict][0]} ${text}`);
const tag = (kind) => el(`span.tag.${kind}`, kind);

const list = (lines) => el("ul", lines.map((line) => el("li", prose(line))));
const capital = (text) => text.replace(/^[a-z]/, (letter) => letter.toUpperCase());

/** What is certain and what was only seen, always in these two places. */
function evidence({ proved, sampled }) {
  const side = (kind, lines) => lines.length > 0 && el(`div.side.${kind}`, tag(kind), list(lines));
  return el("div.evidence", side("proved", proved), side("sampled", sampled));
}

function remarks(entries) {
  const given = entries.filter(([, text]) => text);
  return given.length > 0 && el("dl", given.map(([label, text]) => [el("dt", capital(label)), el(label === "log" ? "dd.log" : "dd", prose(text))]));
}

/** A table whose first row is its titles, and whose first column is its names. */
function figures(label, [titles, ...rows]) {
  return rows.length > 0 && table(label, titles.map((title, at) => (at ? ">" : "") + capital(title)), rows);
}

function checkCard(check, showRun) {
  return el(
    `article.card.${check.verdict}`,
    el("h3", badge(check.verdict), " ", check.name),
    el("p", "Claim: tree ", el("b", check.tree), prose(` ${check.claim}.`), el("br"), prose(`Starts: ${check.starts ?? "all of the model's"}.`)),
    evidence(check),
    remarks(check.remarks),
    showRun && el("button", { click: showRun }, check.hasWitness ? "Show the witness" : "Show the worst run"),
  );
}

function regionCard({ report, findings }) {
  return el("article.card", el("h3", `Region of attraction of tree ${report.map.tree}`), evidence(findings.region));
}

function verdictsSection(data, explorer) {
  const [{ checks }, { omitted }] = [data.findings, data.report];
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

function chatterSection({ runs: [heading, ...runs], table, notes }) {
  return section(
    "chattering",
    "Chattering",
    el("p", tag("sampled"), " ", heading),
    list(runs),
    figures("Switching boundaries", table),
    notes.map((note) => el("p", prose(note))),
  );
}

function lemmasSection({ heading, nodes, footnote }) {
  const details = (title, lines) =>
    lines.length > 0 && el("details", el("summary", title), lines.map((line) => el(line.startsWith("fails") ? "div.fails" : "div", prose(line))));
  const row = ({ node, conclusion, premises, safety, figures }) => [
    el("code", node),
    [prose(conclusion), details("Premises", premises), details("Safety lemma", safety)],
    ...figures,
  ];
  const titles = ["Node", "Lemma", ">Predicted R′", ">Measured R′", ">Predicted τ ≤", ">Measured τ"];
  return section(
    "lemmas",
    "Lemmas",
    el("p", tag("sampled"), " ", prose(heading)),
    nodes.length > 0 && table("Lemmas", titles, nodes.map(row)),
    footnote && el("p.note", footnote),
  );
}

function comparisonSection({ heading, table: [titles, ...rows], notes }, views, explorer) {
  const row = ([name, ...cells]) => {
    const at = views.findIndex(({ summary }) => summary.tree === name && !summary.check);
    return [at < 0 ? name : el("button", { click: () => explorer.jumpTo(at), title: "Show its map" }, name), ...cells];
  };
  return section(
    "comparison",
    "Comparison",
    el("p", tag("sampled"), " ", heading),
    figures("Comparison of the trees", [titles, ...rows.map(row)]),
    el("p.note", notes.join(" ")),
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

