// One run in words, and the command that makes it again.

const startText = (view, start) => start.map((value, at) => `${view.signals[at].name} = ${quantity(view.signals[at], value)}`).join(", ");
const isThinned = ({ ticks }) => ticks.length <= ticks.at(-1);

function storyOf(view, run, dt) {
  const when = run.finished == null ? "" : ` at ${seconds(run.finished * dt)}`;
  const last = run.ticks.at(-1);
  const ending = {
    success: `succeeds${when}`,
    failure: `fails${when}${run.reason ? `, by ${run.reason}` : ""}`,
    running: `is still running at ${seconds(last * dt)}`,
    diverged: `diverges${run.reason ? `: ${run.reason}` : ""}`,
  };
  const violation = run.broken == null ? "The run violates the check." : `The run violates the check at ${seconds(run.broken * dt)}.`;
  const rootFinishes = run.spans.some((pattern) => statesOf(view, pattern, 0) & (STATES.success | STATES.failure));
  const sentences = [
    `The tree ${ending[run.outcome]}${run.switches > 0 && !run.cut ? `, after ${count(run.switches)} ${run.switches === 1 ? "switch" : "switches"}` : ""}.`,
    run.finished != null && run.finished < last && "It is ticked on, since the claim outlasts it.",
    run.outcome === "running" && rootFinishes && "Each time its root finishes, it is ticked again.",
    run.violated != null && (run.violated ? violation : "This run shows no violation."),
  ];
  const extent = [
    run.cut && `Only the first ${seconds(last * dt)} are shown.`,
    isThinned(run) && `Of its ${count(last + 1)} ticks, ${run.ticks.length} can be stepped through.`,
  ];
  // The witness's account names its start.
  const title = run.isWitness ? run.role : `${run.role ?? "The run"}${view.variables ? ` from ${startText(view, run.start)}` : ""}`;
  const told = [...(run.isWitness ? [view.witness.account] : sentences), ...extent];
  return [el("b", `${title}. `), prose(told.filter(Boolean).join(" "))];
}

/** What a witness's log has for one tick. Within a tick, only this shows the order of things, and the halts. */
function eventsAt({ events }, tick) {
  const now = events.filter(([at]) => at === tick).map(([, phrase]) => el("li", phrase));
  return events.length > 0 && [el("h4", "New in this tick, in order"), now.length ? el("ol.scroll", now) : el("p.note", "Nothing.")];
}

/** A command for a POSIX shell, with a button that copies it. */
function commandLine(words) {
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const code = el("code", words.map((word, at) => [at > 0 && " ", el("span", quoted(word))]));
  const copy = () => {
    getSelection().selectAllChildren(code);
    // Where the clipboard is refused, the selection is left for the reader to copy.
    navigator.clipboard?.writeText(code.textContent).catch(() => {});
  };
  return el("div.command", code, el("button", { click: copy }, "Copy"));
}

/** The command that runs from a start. Its numbers have every digit, since a neighbour's run may be quite another. */
function startCommand(view, start) {
  const exact = (value, at) => `${view.signals[at].name}=${view.signals[at].boolean ? value !== 0 : Object.is(value, -0) ? "-0.0" : value}`;
  const values = start.map(exact);
  if (view.command) return commandLine([...view.command, ...values.flatMap((value) => ["--at", value])]);
  return values.length > 0 && el("p.note", "The exact start is ", el("code", values.join(", ")), ".");
}

function repetitionOf(view, run) {
  if (run.isWitness) {
    const { file, text, command } = view.witness;
    if (!text) return el("p.note", "This witness is too long for the page to hold. ", el("code", "btspace check --out"), " writes one.");
    const link = el("a", { href: `data:application/json,${encodeURIComponent(text)}`, download: file }, file);
    return [el("p.note", "To replay it, save ", link, command ? " and run:" : "."), command && commandLine(command)];
  }
  if (!run.repeatable) return el("p.note", "This run has disturbances or choices of its own, so its start alone does not repeat it.");
  return [view.command && el("p.note", "For every tick of this run:"), startCommand(view, run.start)];
}

/** Says that the run is not that of the cell which the reader picked, and how to get that one. */
function detourOf(view, run, picked) {
  const start = [...run.start];
  view.axes.forEach(({ variable }, side) => (start[variable] = coordinate(view, picked, side)));
  const what = `${placeText(view, picked)} (${factsAt(view, picked)})`;
  const [told, offered] = view.oneStartEach
    ? [[`You picked ${what}, whose run is not recorded. `, el("b", "This is a neighbour's run,")], "the start that you picked"]
    : [[`You picked the cell at ${what}. `, el("b", "This is one run from there or nearby,")], "the middle of that cell"];
  const isSampled = valueAt(startsOf(view), picked) != null;
  return [
    el("p", told, " and the cursor has moved to its start."),
    isSampled && el("details", el("summary", `Simulate ${offered}`), startCommand(view, start)),
  ];
}

