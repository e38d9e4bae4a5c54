// The sections that only read: lint, trees, chattering, lemmas, the comparison and the model.
// What they say of a result is worded in `findings.rs`. Only headings and layout are here.

const LEVELS = { error: "✗", warning: "!", note: "i" };

const levelBadge = (level, text = level) => el(`span.badge.level-${level}`, `${LEVELS[level]} ${text}`);

/** A table whose first row is its titles, and whose first column is its names. */
function figures(label, [titles, ...rows]) {
  return rows.length > 0 && table(label, titles.map((title, at) => (at ? ">" : "") + capital(title)), rows);
}

function lintSection({ tally, findings }) {
  const card = ({ rule, level, place, code, message, run, help }) =>
    el(
      `article.card.level-${level}`,
      el("h3", levelBadge(level), " ", rule, place && el("span.note", ` ${place}`)),
      el("p", prose(message)),
      code && el("pre.code", code),
      remarks([["run", run], ["help", help]]),
    );
  return section("lint", "Lint", el("p", `${capital(tally)}.`), el("div.cards", findings.map(card)));
}

function treesSection(trees) {
  const diagram = ({ name, diagram }, at) => el("details", { open: at === 0 }, el("summary", name), picture(`Diagram of tree ${name}`, diagram));
  return section(
    "trees",
    "Trees",
    trees.map(diagram),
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

function comparisonSection({ heading, table: [titles, ...rows], notes }, views) {
  const row = ([name, ...cells]) => {
    const at = views.findIndex((view) => view.tree === name && !view.check);
    return [at < 0 ? name : el("a", { href: `#maps/${at}`, title: "Show its map" }, name), ...cells];
  };
  return section(
    "comparison",
    "Comparison",
    el("p", tag("sampled"), " ", heading),
    figures("Comparison of the trees", [titles, ...rows.map(row)]),
    el("p.note", [...notes, views[0].samplingNote ?? ""].join(" ")),
  );
}

function sourceTexts(sources) {
  return sources.map(({ name, text }, at) => el("details.source", { open: at === 0 }, el("summary", name), scroller(name, el("pre", text))));
}

function modelSection({ model, sources, version, horizon, moved }) {
  const params = Object.entries(model.params).map(([name, value]) => `${name} = ${value}`);
  return section(
    "model",
    "Model",
    remarks([
      ["Made by", `btspace ${version}`],
      ["Tick", `${model.dt} s`],
      ["Horizon", seconds(horizon)],
      ["Parameters used", params.join(", ")],
      ["Starts moved", moved.join(", ")],
    ]),
    sourceTexts(sources),
  );
}

