// The verdicts: a line for each, to be taken in at a glance, and then a card with its evidence and its picture.

const VERDICTS = {
  refuted: ["✗", "a run breaks the claim, or its probability is too low"],
  unknown: ["?", "neither proved nor refuted"],
  unrefuted: ["○", "held in every sample or often enough, which is no proof"],
  proved: ["✓", "true for every start and disturbance, or with its probability"],
};

const badge = (verdict, text = verdict) => el(`span.badge.${verdict}`, `${VERDICTS[verdict][0]} ${text}`);
const claimOf = ({ tree, claim }) => ["tree ", el("b", tree), prose(` ${claim}`)];

/** What is certain and what was only seen, always in these two places. Only what is proved looks like a proof. */
function evidence({ certainty = "proved", proved, exact = [], sampled }) {
  const side = (kind, label, lines) => lines.length > 0 && el(`div.side.${kind}`, tag(kind, label), list(lines));
  const certain = side(certainty === "proved" ? "proved" : "certain", certainty, proved);
  return el("div.evidence", certain, side("certain", "exact", exact), side("sampled", "sampled", sampled));
}

function checkCard(check, id, views) {
  const at = views.findIndex((view) => view.check === check.name);
  const { title, open, image } = check.picture ?? {};
  return el(
    `article.card.${check.verdict}`,
    { id },
    el("h3", { tabindex: -1 }, badge(check.verdict), " ", check.name),
    el("p", "Claim: ", claimOf(check), ".", el("br"), prose(`Starts: ${check.starts ?? "all of the model's"}.`)),
    evidence(check),
    remarks(check.remarks),
    at >= 0 && el("a.button", { href: `#maps/${at}` }, views[at].witness ? "Step through the witness" : "Show its map and runs"),
    image && el("details.picture", { open }, el("summary", title), picture(`${title}, of check ${check.name}`, image)),
  );
}

function verdictsSection({ findings: { checks, region, omitted }, lint, views, moved, warnings }) {
  const idOf = (check) => `check-${checks.indexOf(check)}`;
  const groups = Object.keys(VERDICTS).map((verdict) => checks.filter((check) => check.verdict === verdict));
  const tally = (group) => el("li", badge(group[0].verdict, `${group.length} ${group[0].verdict}`), ` ${VERDICTS[group[0].verdict][1]}`);
  const line = (check) => el("li", badge(check.verdict), el("span", el("a", { href: `#${idOf(check)}` }, check.name), ": ", claimOf(check)));
  return section(
    "verdicts",
    "Verdicts",
    checks.length ? el("ul.tally", groups.filter((group) => group.length).map(tally)) : el("p", "The model has no checks."),
    checks.length > 1 && el("ul.overview", groups.flat().map(line)),
    el("p", { id: "lint-tally" }, "Lint: ", lint.level ? el("a", { href: "#lint" }, levelBadge(lint.level, lint.tally)) : `${lint.tally}.`),
    remarks([
      ["Starts moved", moved.join(", ")],
      ...warnings.map((warning) => ["Warning", warning]),
      ...omitted.map((reason) => ["Omitted", reason]),
    ]),
    el(
      "div.cards",
      groups.flat().map((check) => checkCard(check, idOf(check), views)),
      el("article.card", el("h3", `Region of attraction of tree ${region.tree}`), evidence(region)),
    ),
    el("p.note", tag("proved"), " figures hold for every real start and disturbance. ", tag("sampled"),
      " figures come from finitely many runs, which can miss the worst. τ is the longest time to Success or to the goal."),
  );
}

