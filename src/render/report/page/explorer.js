// The maps: the choice of view and layer, the cursor, and the run that a click picks.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

class Explorer {
  constructor(data) {
    this.data = data;
    this.scene = { cursor: null };
    this.plot = new Plot();
    this.player = new Player(data.model.dt, (frame) => this.update({ frame }));
    const option = ({ summary: { tree, check } }) => el("option", check ? `check ${check} (tree ${tree})` : `tree ${tree}`);
    this.views = el("select", { id: "view", change: () => this.showView(this.views.selectedIndex) }, data.views.map(option));
    this.fit = el("input", { id: "fit", type: "checkbox", change: () => this.update({ fitsRun: this.fit.checked }) });
    this.layers = el("div.layers", { role: "radiogroup", "aria-label": "Layer" });
    this.legend = el("div", { id: "legend" });
    this.caption = el("p.note", { id: "caption" });
    this.readout = el("p", { id: "readout", "aria-live": "polite" });
    const help = el("p.note", { id: "map-help" }, "Click the map for the recorded run that starts nearest. By keyboard, ",
      "arrows move, Shift makes the steps fine, and Enter picks. The white dot is the start, and the black one is now.");
    const fit = el("label.note", this.fit, " Widen the axes to fit the run");
    const figure = el("div.map", this.readout, this.plot.canvas, this.legend, this.caption, help, fit);
    this.element = section(
      "maps",
      "Maps and runs",
      el("div.controls", el("label", "Starts of ", this.views), this.layers),
      el("div.explorer", figure, this.player.element),
    );
    this.listen(this.plot.canvas);
  }

  listen(canvas) {
    canvas.addEventListener("pointermove", (event) => this.moveCursor(this.plot.pointUnder(event)));
    canvas.addEventListener("pointerleave", () => document.activeElement !== canvas && this.moveCursor(null));
    canvas.addEventListener("click", (event) => {
      this.moveCursor(this.plot.pointUnder(event));
      this.pickRun();
    });
    canvas.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key in ARROWS) this.stepCursor(ARROWS[event.key], event.shiftKey);
      else if (event.key === "Enter" || event.key === " ") {
        this.stepCursor([0, 0]);
        this.pickRun();
      } else return;
      event.preventDefault();
    });
    addEventListener("resize", () => this.update({}));
  }

  update(changes) {
    this.plot.draw(Object.assign(this.scene, changes));
  }

  /** Goes to a view from elsewhere on the page. */
  jumpTo(at) {
    this.showView(at);
    this.element.scrollIntoView();
    this.player.slider.focus({ preventScroll: true });
  }

  showView(at) {
    const view = this.data.views[at];
    const find = (id) => view.layers.find((layer) => layer.id === id);
    // A layer of one colour would make a poor first sight.
    const varies = (layer) => new Set(layer?.grid.cells.filter((cell) => cell != null)).size > 1;
    const layer = find("violated") ?? find("difference") ?? ["outcome", "time", "acting"].map(find).find(varies) ?? find("outcome");
    const radio = (each) => el("input", { type: "radio", name: "layer", checked: each === layer, change: () => this.showLayer(each) });
    fill(this.layers, view.layers.map((each) => el("label", radio(each), each.title)));
    this.views.selectedIndex = at;
    this.fit.checked = Boolean(view.summary.check);
    const [run] = view.runs;
    Object.assign(this.scene, { view, layer, run, cursor: null, fitsRun: this.fit.checked });
    this.player.setTree(this.data.trees[view.summary.tree].root);
    this.player.load(view, run);
    this.showLayer(layer);
  }

  showLayer(layer) {
    const isProved = layer.id === "proved";
    const { points, check } = this.scene.view.summary;
    const isPartial = check && this.starts().cells.includes(null);
    const sampled = ["acting", "boundaries", "difference"].includes(layer.id) || isProved ? "" : ` ${some(points, "start")}.`;
    fill(this.legend, legendOf(layer));
    fill(this.caption, tag(isProved ? "proved" : "sampled"), `${sampled} ${layer.caption}`, isPartial && " Where the check has no start, there is no run.");
    this.scene.layer = layer;
    this.moveCursor(this.scene.cursor);
  }

  /** The grid of the sampled starts, on whose cells the cursor moves. */
  starts() {
    return this.scene.view.layers[0].grid;
  }

  moveCursor(point) {
    const cell = point && cellAt(this.starts(), point);
    this.update({ cursor: cell && cellCentre(this.starts(), cell) });
    fill(this.readout, cell ? this.describe(this.scene.cursor) : el("span.note", "Point at the map to read a start's values."));
  }

  stepCursor(direction, isFine) {
    const grid = this.starts();
    const from = this.scene.cursor ? cellAt(grid, this.scene.cursor) : grid.shape.map((cells) => Math.floor(cells / 2));
    const step = (side) => direction[side] * (isFine ? 1 : Math.ceil(grid.shape[side] / 32));
    this.moveCursor(cellCentre(grid, from.map((at, side) => Math.min(Math.max(at + step(side), 0), grid.shape[side] - 1))));
  }

  describe(point) {
    const { view } = this.scene;
    const coordinate = ({ variable, values }, side) =>
      `${view.variables[variable].name} = ${quantity(view.variables[variable], values ? values[Math.round(point[side])] : point[side])}`;
    const fact = ({ id, grid, keys }) => {
      const value = grid && valueAt(grid, point);
      if (value == null) return { outcome: "no sampled start", proved: "not proved" }[id];
      if (id === "time") return `after ${seconds(value)}`;
      if (id === "margin") return `margin ${number(value)}`;
      if (id === "proved") return `proved within ${value} s`;
      return (id === "acting" ? "acting: " : "") + keys[value].name;
    };
    return [el("b", view.axes.map(coordinate).join(", ") || "The only start"), el("br"), view.layers.map(fact).filter(Boolean).join(" · ")];
  }

  /** Shows the run that starts nearest to the cursor, among those that fare as its cell does. */
  pickRun() {
    const { view, layer, cursor } = this.scene;
    if (!cursor) return;
    const violations = view.layers.find(({ id }) => id === "violated");
    const outcome = view.layers[0].keys[valueAt(this.starts(), cursor)]?.name;
    const violated = violations ? valueAt(violations.grid, cursor) : null;
    const isAboutCheck = layer.id === "violated" || layer.id === "margin";
    const cost = (run) => {
      const start = pointOf(view, (variable) => run.start[variable]);
      const offsets = this.starts().edges.map(([lo, hi], side) => (start[side] - cursor[side]) / (hi - lo));
      // No distance is as much as 2, so an unlike run is shown only if there is no other.
      const unlikeOutcome = outcome != null && run.outcome !== outcome ? 4 : 0;
      const unlikeVerdict = violated != null && run.violated !== (violated === 1) ? (isAboutCheck ? 8 : 2) : 0;
      return Math.hypot(...offsets) + unlikeOutcome + unlikeVerdict;
    };
    this.scene.run = view.runs.reduce((best, run) => (cost(best) <= cost(run) || Number.isNaN(cost(run)) ? best : run));
    this.player.load(view, this.scene.run);
  }
}

