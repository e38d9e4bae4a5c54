// The maps: the choice of view and layer, the cursor, and the run that a click picks.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

/** The layer that a view opens on. One of a single colour would make a poor first sight. */
function firstLayer(view) {
  const among = (...ids) => ids.map((id) => layerOf(view, id)).filter(Boolean);
  const varies = (layer) => new Set(layer.grid.cells.filter((cell) => cell != null)).size > 1;
  const [ofClaim] = view.witness ? among("violated") : among("difference", "probability", "violated");
  return ofClaim ?? among("outcome", "time", "acting").find(varies) ?? layerOf(view, "outcome");
}

/** The recorded run that starts near a point and fares most like the runs of its cell. */
function runLike(view, layer, point, dt) {
  const [outcome, violated, time] = ["outcome", "violated", "time"].map((id) => layerOf(view, id) && valueAt(layerOf(view, id).grid, point));
  if (violated === 2) return view.runs[0];
  const isAboutCheck = ["violated", "margin"].includes(layer.id);
  const cost = (run) => {
    const start = startPoint(view, run);
    const distance = Math.hypot(...startsOf(view).edges.map(([lo, hi], side) => (start[side] - point[side]) / (hi - lo)));
    // No distance is as much as 2, so an unlike run is shown only if there is no other.
    const unlikeOutcome = outcome != null && run.outcome !== layerOf(view, "outcome").keys[outcome].name ? 4 : 0;
    const unlikeVerdict = violated != null && run.violated !== (violated === 1) ? (isAboutCheck ? 8 : 2) : 0;
    const unlikeTime = time != null && run.finished != null ? Math.min(Math.abs(Math.log((run.finished + 1) / (time / dt + 1))) / 4, 0.5) : 0;
    return distance + unlikeOutcome + unlikeVerdict + unlikeTime;
  };
  // The check's own run is not one of the map's.
  const candidates = view.runs.filter((run) => !view.check || (run.violated != null && !run.isWitness));
  return candidates.reduce((best, run) => (cost(run) < cost(best) ? run : best));
}

class Explorer {
  /** Called after every change that the reader may want to come back to. */
  onChange = () => {};

  constructor(data) {
    this.data = data;
    this.scene = { cursor: null };
    this.plot = new Plot();
    this.player = new Player(data.model.dt, (frame) => {
      this.update({ frame });
      this.onChange();
    });
    const option = ({ tree, check }) => el("option", check ? `check ${check} (tree ${tree})` : `tree ${tree}`);
    this.views = el("select", { id: "view", change: () => this.show([this.views.selectedIndex]) }, data.views.map(option));
    this.fit = el("input", { id: "fit", type: "checkbox", change: () => this.update({ fitsRun: this.fit.checked }) });
    this.layers = el("div.layers", { role: "radiogroup", "aria-label": "Layer" });
    this.claim = el("p", { id: "claim" });
    this.legend = el("div", { id: "legend" });
    this.caption = el("p.note", { id: "caption" });
    this.readout = el("p", { id: "readout", "aria-live": "polite" });
    this.notable = el("p", { id: "notable" });
    const help = el("p.note", { id: "map-help" }, "Click the map for a recorded run. By keyboard, arrows move, Shift makes the steps fine, ",
      "and Enter picks. The white dot is the run's start, the black one is now, and a cross is where the claim is broken.");
    const about = el("div.about", this.caption, this.notable, el("label.note.fit", this.fit, " Widen the axes to fit the run"), help);
    this.stage = el("div.explorer", el("div.map", this.readout, this.plot.canvas, this.legend), this.player.element, about);
    this.element = section("maps", "Maps and runs", el("div.controls", el("label", "Starts of ", this.views), this.layers), this.claim, this.stage);
    this.listen(this.plot.canvas);
  }

  listen(canvas) {
    canvas.addEventListener("pointermove", (event) => this.moveCursor(this.plot.pointUnder(event)));
    canvas.addEventListener("pointerleave", () => document.activeElement !== canvas && this.moveCursor(null));
    // A click's own place is rounded to whole pixels, which can be in the cell beside the one that was read.
    let pressed = null;
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("click", (event) => {
      this.moveCursor(this.plot.pointUnder(pressed ?? event));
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
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.update({}));
  }

  update(changes) {
    this.plot.draw(Object.assign(this.scene, changes));
  }

  /** The view, the layer, the run and the frame, as `show` takes them. */
  choices() {
    const { view, layer, run, frame } = this.scene;
    return [this.data.views.indexOf(view), layer.id, view.runs.indexOf(run), frame];
  }

  /** A choice that is missing, or that this page does not have, takes its default. */
  show([at, id, run, frame]) {
    const view = this.data.views[Number(at)] ?? this.data.views[0];
    const layer = layerOf(view, id) ?? firstLayer(view);
    const radio = (each) => el("input", { type: "radio", name: "layer", checked: each === layer, change: () => this.showLayer(each) });
    fill(this.layers, view.layers.map((each) => el("label", radio(each), each.title)));
    const check = this.data.findings.checks.find(({ name }) => name === view.check);
    fill(this.claim, check && [badge(check.verdict), " Claim: ", claimOf(check), ". ", view.verdictNote]);
    const name = (run) => run.role ?? `A run that ${run.violated ? "violates the check and " : ""}ends in ${run.outcome}`.replace("ends in running", "goes on");
    const notable = view.runs.filter((run) => run.role || view.axes.length === 0);
    fill(this.notable, view.runs.length > 1 && notable.map((run) => el("button", { click: () => this.showRun(run) }, name(run))));
    this.element.classList.toggle("no-axes", view.axes.length === 0);
    this.views.selectedIndex = this.data.views.indexOf(view);
    this.fit.checked = Boolean(view.check);
    Object.assign(this.scene, { view, layer, cursor: null, fitsRun: this.fit.checked });
    this.showRun(view.runs[Number(run)] ?? view.runs[0]);
    if (Number.isInteger(Number(frame))) this.player.seek(Number(frame));
    this.showLayer(layer);
  }

  showRun(run, picked) {
    const { view } = this.scene;
    this.scene.run = run;
    this.player.load(view, this.data.trees.find(({ name }) => name === view.tree).root, run, picked);
  }

  showLayer(layer) {
    const { view } = this.scene;
    const isOfRuns = !["acting", "boundaries", "proved"].includes(layer.id);
    const isPartial = view.check && startsOf(view).cells.includes(null);
    const sentences = [
      isOfRuns && `${some(view.points, "start")}.`,
      view.axes.length > 0 && layer.caption,
      isOfRuns && view.samplingNote,
      isOfRuns && isPartial && "Where the check has no start, there is no run.",
    ];
    fill(this.legend, legendOf(view, layer));
    fill(this.caption, tag(layer.id === "proved" ? "proved" : "sampled"), " ", sentences.filter(Boolean).join(" "));
    this.scene.layer = layer;
    this.moveCursor(this.scene.cursor);
    this.onChange();
  }

  /** To the centre of a point's cell, unless the point itself `isStart`. */
  moveCursor(point, isStart) {
    const { view, layer } = this.scene;
    const cell = view.axes.length === 0 ? [0, 0] : point && cellAt(startsOf(view), point);
    this.update({ cursor: cell && (isStart ? point : cellCentre(startsOf(view), cell)) });
    fill(this.readout, cell ? readoutOf(view, layer, this.scene.cursor) : el("span.note", "Point at the map to read a start's values."));
  }

  stepCursor(direction, isFine) {
    const grid = startsOf(this.scene.view);
    const from = this.scene.cursor ? cellAt(grid, this.scene.cursor) : grid.shape.map((cells) => Math.floor(cells / 2));
    const step = (side) => direction[side] * (isFine ? 1 : Math.ceil(grid.shape[side] / 32));
    this.moveCursor(cellCentre(grid, from.map((at, side) => Math.min(Math.max(at + step(side), 0), grid.shape[side] - 1))));
  }

  /** Shows a run for the cell under the cursor, and moves the cursor to where that run starts. */
  pickRun() {
    const { view, layer, cursor } = this.scene;
    if (!cursor) return;
    const run = runLike(view, layer, cursor, this.data.model.dt);
    const start = startPoint(view, run);
    const isOwn = run.isWitness || (view.oneStartEach && String(cellAt(startsOf(view), start)) === String(cellAt(startsOf(view), cursor)));
    this.showRun(run, !isOwn && cursor);
    this.moveCursor(start, true);
    // In a narrow window the player is under the map.
    if (this.player.element.offsetTop > this.plot.canvas.offsetTop) this.player.story.scrollIntoView({ block: "nearest" });
  }
}

