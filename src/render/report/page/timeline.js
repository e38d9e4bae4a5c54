// A run against time: a row for each term of the claim, each node and each signal, with its value in the current tick.

const GROUPS = { claim: "The claim", nodes: "Nodes", state: "State", inputs: "Inputs", disturbances: "Disturbances" };

class Timeline {
  constructor(dt, onPick) {
    this.dt = dt;
    const pick = ({ target, clientX }) => {
      const box = target.closest(".strip")?.getBoundingClientRect();
      if (box) onPick(this.axis.frameAt((100 * (clientX - box.left)) / box.width));
    };
    this.element = el("div.timeline", { click: pick });
  }

  /** Shows the frames of a run that `axis` has. */
  load(view, root, axis) {
    Object.assign(this, { view, axis, values: [], nodes: [] });
    const { broken, repeatsFrom } = axis.run;
    const [key, limit] = view.timeLimit ?? [];
    const marks = [
      ["limit", limit, `\`${key}\` ends`],
      ["repeats", repeatsFrom, "the cycle begins"],
      ["broken", broken, "the claim is broken"],
    ].filter(([, tick]) => tick != null && tick >= axis.from && tick <= axis.to);
    this.marks = Object.fromEntries(marks.map(([name, tick]) => [name, `M${axis.ofTick(tick)} 0V100`]));
    const rows = { nodes: this.nodeRows(root) };
    view.signals.forEach((signal, at) => (rows[signal.group] ??= []).push(this.signalRow(signal, at)));
    const gaps = axis.frames.slice(0, -1);
    const alternates = gaps.some((frame) => axis.run.spans[frame] !== axis.run.nodes[frame]);
    const swings = axis.run.series.some(({ bands }) => bands.some(([frame]) => gaps.includes(frame)));
    const swatch = (paths) => strip(paths, "span.swatch");
    const group = ([name, title]) =>
      rows[name] && [el("h4", title), el(`div.${name}`, name === "nodes" ? (this.tree = scroller("The nodes at this tick", rows.nodes)) : rows[name])];
    this.element.style.setProperty("--longest", `${this.nodes.reduce((most, { letters }) => Math.max(most, letters), 0)}ch`);
    this.element.style.setProperty("--beyond", 1 - axis.of(axis.last) / 100);
    fill(
      this.element,
      el("div.row.ends", el("span"), el("span", [...new Set([axis.from, axis.to])].map((tick) => el("span", seconds(tick * this.dt))))),
      Object.entries(GROUPS).map(group),
      view.omittedSignals > 0 && el("p.note", `${count(view.omittedSignals)} more inputs and disturbances are not shown.`),
      el(
        "ul.keys",
        ["success", "failure", "running"].map((name) => el("li", swatch({ [name]: boxPath(0, 100, 0, 100) }), name)),
        alternates && el("li", swatch({ success: boxPath(0, 100, 0, 50), running: boxPath(0, 100, 50, 100) }), "a split row alternates"),
        swings && el("li", swatch({ band: boxPath(0, 100, 0, 100) }), "swings within this band"),
        marks.map(([name, tick, text]) => el("li", el(`span.mark.${name}`), prose(text), ` at ${seconds(tick * this.dt)}`)),
      ),
    );
  }

  signalRow(signal, at) {
    const series = this.axis.run.series[at];
    const [lo, hi] = rangeOf(series, this.axis).map((value) => number(value, signal.digits - 1));
    const range = !signal.discrete && lo !== hi && el("small", `${lo} to ${hi}`);
    const name = signal.group === "claim" ? [signal.key && `${signal.key} `, el("code", signal.name)] : signal.name;
    const kind = signal.group !== "claim" ? "" : signal.key ? `.${signal.key}` : ".term";
    this.values[at] = el("span.value");
    const drawn = strip({ ...signalPaths(signal, series, this.axis), ...this.marks });
    return el(`div.row${signal.boolean ? "" : ".tall"}${kind}`, el("span.name", name, range), drawn, this.values[at]);
  }

  nodeRows({ label, kind, symbol, children }, depth = 0) {
    const [status, text] = [el("span.value.status"), symbol ? `${symbol.split(" ")[0]} ${label}` : label];
    const drawn = strip({ ...nodePaths(this.view, this.nodes.length, this.axis), ...this.marks });
    const row = el("div.row.node", el("span.name", el(`span.shape.${kind}`, { title: text }, text)), drawn, status);
    row.style.setProperty("--depth", depth);
    this.nodes.push({ row, status, label, letters: depth * 1.2 + text.length + 4 });
    return [row, children.map((child) => this.nodeRows(child, depth + 1))];
  }

  /** Reads a frame into the rows, and returns the leaves that act in it. */
  seek(frame) {
    const { view, axis } = this;
    const acting = this.nodes.filter(({ row, status }, node) => {
      const states = statesOf(view, axis.run.nodes[frame], node);
      const returned = ["success", "failure", "running"].find((name) => states & STATES[name]) ?? "";
      row.dataset.status = returned;
      status.textContent = [returned, states & ACTS && "acting"].filter(Boolean).join(", ");
      return row.classList.toggle("acts", Boolean(states & ACTS));
    });
    this.values.forEach((value, at) => (value.textContent = quantity(view.signals[at], axis.run.series[at].values[frame])));
    this.element.style.setProperty("--now", `${axis.of(frame)}%`);
    if (acting.length) this.reveal(acting[0].row);
    return acting.map(({ label }) => label);
  }

  /** Scrolls a tall tree to a row, and leaves the page where it is. */
  reveal(row) {
    const top = row.getBoundingClientRect().top - this.tree.getBoundingClientRect().top;
    if (top < 0 || top + row.offsetHeight > this.tree.clientHeight) this.tree.scrollTop += top - this.tree.clientHeight / 2;
  }
}

