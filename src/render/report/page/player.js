// One recorded run: a time slider, the tree as it stands at that tick, and the state.

const STATUSES = { s: "success", f: "failure", r: "running", n: "" };

function runStory(run, dt) {
  const when = run.finished == null ? "" : ` at ${seconds(run.finished * dt)}`;
  const last = run.ticks.at(-1);
  const ending = {
    success: `succeeds${when}`,
    failure: `fails${when}${run.reason ? `, by ${run.reason}` : ""}`,
    running: `is still running at ${seconds(last * dt)}`,
    diverged: `diverges${run.reason ? `: ${run.reason}` : ""}`,
  };
  return [
    `The tree ${ending[run.outcome]}.`,
    run.finished != null && run.finished < last && "It is ticked on, since the claim outlasts it.",
    run.violated != null && (run.violated ? "The run violates the check." : "No violation is seen."),
    run.cut && `Only the first ${seconds(last * dt)} are shown.`,
    run.ticks.length <= last && `Of its ${count(last + 1)} ticks, ${run.ticks.length} are shown, joined by straight lines.`,
  ].filter(Boolean).join(" ");
}

/** A variable against time, in a box of 100 by 100. */
function sparkline(variable, ticks, values) {
  const finite = values.filter((value) => value != null);
  const [lo, hi] = [Math.min(...finite), Math.max(...finite)];
  const step = (value, at) => {
    if (value == null) return "";
    const [x, y] = [(100 * ticks[at]) / (ticks.at(-1) || 1), hi > lo ? 92 - 84 * ((value - lo) / (hi - lo)) : 50];
    if (at === 0 || wraps(variable, values[at - 1], value)) return `M${x} ${y}`;
    return variable.discrete ? `H${x}V${y}` : `L${x} ${y}`;
  };
  const [svg, path] = ["svg", "path"].map((name) => document.createElementNS("http://www.w3.org/2000/svg", name));
  svg.setAttribute("viewBox", "0 0 100 100");
  svg.setAttribute("preserveAspectRatio", "none");
  path.setAttribute("d", values.map(step).join(""));
  svg.append(path);
  return el("div.spark", { title: `from ${reading(variable, finite.length ? lo : null)} to ${reading(variable, finite.length ? hi : null)}` }, svg);
}

class Player {
  constructor(dt, onFrame) {
    Object.assign(this, { dt, onFrame });
    this.story = el("p", { id: "story", "aria-live": "polite" });
    this.slider = el("input", { id: "time", type: "range", min: 0, "aria-label": "Time", input: () => this.seek() });
    this.button = el("button", { id: "play", click: () => (this.timer ? this.pause() : this.play()) }, "Play");
    this.clock = el("span", { id: "clock" });
    this.tree = el("div.scroll.nodes", { tabindex: 0, role: "group", "aria-label": "The nodes at this tick" });
    this.state = el("div.state");
    this.element = el("div.player", this.story, el("div.transport", this.button, this.slider, this.clock), this.tree, this.state);
  }

  setTree(root) {
    this.nodes = [];
    const item = ({ label, kind, symbol, children }) => {
      const status = el("span.status");
      const row = el("div.node", el(`span.shape.${kind}`, symbol ? `${symbol.split(" ")[0]} ${label}` : label), status);
      this.nodes.push({ row, status });
      return el("li", row, children.length > 0 && el("ul", children.map(item)));
    };
    fill(this.tree, el("ul", item(root)));
  }

  load(view, run) {
    Object.assign(this, { view, run });
    this.pause();
    const start = view.variables.map((variable, at) => `${variable.name} = ${quantity(variable, run.start[at])}`).join(", ");
    fill(this.story, el("b", run.role ?? "The run", start && ` from ${start}`, ". "), prose(runStory(run, this.dt)));
    this.values = view.variables.map(() => el("span.value"));
    const row = (variable, at) => [el("span", variable.name), sparkline(variable, run.ticks, run.states[at]), this.values[at]];
    fill(this.state, view.variables.map(row));
    this.slider.max = run.ticks.length - 1;
    this.slider.value = 0;
    this.seek();
  }

  seek() {
    const { view, run } = this;
    const frame = this.slider.valueAsNumber;
    const [tick, pattern] = [run.ticks[frame], view.patterns[run.nodes[frame]]];
    this.clock.textContent = `${seconds(tick * this.dt)}, tick ${count(tick)}`;
    this.slider.setAttribute("aria-valuetext", this.clock.textContent);
    this.nodes.forEach(({ row, status }, at) => {
      const returned = STATUSES[pattern[at].toLowerCase()];
      const acts = pattern[at] !== pattern[at].toLowerCase();
      row.dataset.status = returned;
      row.classList.toggle("acts", acts);
      status.textContent = [returned, acts && "acting"].filter(Boolean).join(", ");
    });
    this.reveal(this.tree.querySelector(".acts"));
    this.values.forEach((value, at) => (value.textContent = quantity(view.variables[at], run.states[at][frame])));
    this.state.style.setProperty("--now", `${(100 * tick) / (run.ticks.at(-1) || 1)}%`);
    this.onFrame(frame);
  }

  /** Scrolls a tall tree to a row, and leaves the page where it is. */
  reveal(row) {
    if (!row) return;
    const top = row.getBoundingClientRect().top - this.tree.getBoundingClientRect().top;
    if (top < 0 || top + row.offsetHeight > this.tree.clientHeight) this.tree.scrollTop += top - this.tree.clientHeight / 2;
  }

  play() {
    const isAtEnd = () => this.slider.value === this.slider.max;
    if (isAtEnd()) this.slider.value = 0;
    this.seek();
    const step = () => {
      this.slider.stepUp();
      this.seek();
      if (isAtEnd()) this.pause();
    };
    this.timer = setInterval(step, Math.min(Math.max(6000 / this.run.ticks.length, 30), 400));
    this.button.textContent = "Pause";
  }

  pause() {
    clearInterval(this.timer);
    this.timer = null;
    this.button.textContent = "Play";
  }
}

