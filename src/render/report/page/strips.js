// One signal or one node against time, in a box of 100 by 100.

/** The bits of a node's digit in a pattern, as in `thinning.rs`. */
const STATES = { success: 1, failure: 2, running: 4, unticked: 8 };
const ACTS = 16;

const statesOf = (view, pattern, node) => parseInt(view.patterns[pattern][node], 32);

/** Some frames of a run, from `first` to `last`, across the box. The last tick is wide enough to see. */
class TimeAxis {
  constructor(run, first, last) {
    Object.assign(this, { run, first, last, from: run.ticks[first], to: run.ticks[last] });
    this.length = this.to - this.from + Math.max(1, 0.02 * (this.to - this.from));
    this.frames = Array.from({ length: last - first + 1 }, (_, at) => first + at);
  }

  ofTick(tick) {
    return (100 * (tick - this.from)) / this.length;
  }

  /** Where a frame begins, and where the one after the last would. */
  of(frame) {
    return frame > this.last ? 100 : this.ofTick(this.run.ticks[frame]);
  }

  /** The frame that a place belongs to. */
  frameAt(place) {
    return this.frames.findLast((frame) => this.of(frame) <= place) ?? this.first;
  }
}

const boxPath = (left, right, top, bottom) => `M${left} ${top}H${right}V${bottom}H${left}Z`;

/** `paths` has the outline to draw in each class. */
function strip(paths, kind = "div.strip") {
  const create = (name) => document.createElementNS("http://www.w3.org/2000/svg", name);
  const svg = create("svg");
  svg.setAttribute("viewBox", "0 0 100 100");
  svg.setAttribute("preserveAspectRatio", "none");
  for (const [name, outline] of Object.entries(paths).filter(([, outline]) => outline)) {
    const path = svg.appendChild(create("path"));
    path.setAttribute("class", name);
    path.setAttribute("d", outline);
  }
  return el(kind, svg);
}

/** The least and the greatest value of a series, between its frames too. */
function rangeOf({ values, bands }, axis) {
  const swings = bands.filter(([frame]) => frame >= axis.first && frame < axis.last).flatMap(([, lo, hi]) => [lo, hi]);
  const finite = [...axis.frames.map((frame) => values[frame]), ...swings].filter((value) => value != null);
  return finite.length ? [Math.min(...finite), Math.max(...finite)] : [null, null];
}

/** A line, or boxes where a predicate holds. Between two frames with a band, a line would show a calm that is not there. */
function signalPaths(signal, series, axis) {
  const [lo, hi] = signal.boolean ? [0, 1] : rangeOf(series, axis);
  const height = (value) => (signal.boolean ? 100 - 100 * value : hi > lo ? 92 - 84 * ((value - lo) / (hi - lo)) : 50);
  const bands = new Map(series.bands.map(([frame, ...range]) => [frame, range.map(height)]));
  const paths = { band: "", holds: "", line: "" };
  for (const frame of axis.frames) {
    const [left, right, value] = [axis.of(frame), axis.of(frame + 1), series.values[frame]];
    const next = frame < axis.last ? series.values[frame + 1] : null;
    const isHeld = signal.discrete || (signal.group !== "state" && axis.run.ticks[frame + 1] === axis.run.ticks[frame] + 1);
    if (bands.has(frame) && frame < axis.last) paths.band += boxPath(left, right, bands.get(frame)[1], bands.get(frame)[0]);
    else if (signal.boolean) paths.holds += value ? boxPath(left, right, 0, 100) : "";
    else if (value != null) {
      const onward = next == null || wraps(signal, value, next) ? `H${right}` : isHeld ? `H${right}V${height(next)}` : `L${right} ${height(next)}`;
      paths.line += `M${left} ${height(value)}${onward}`;
    }
  }
  return paths;
}

/** What a node returns. Where that changes between two frames, its states share the height. */
function nodePaths(view, node, axis) {
  const states = (frame) => statesOf(view, (frame === axis.last ? axis.run.nodes : axis.run.spans)[frame], node);
  const changes = axis.frames.filter((frame) => frame === axis.first || states(frame) !== states(frame - 1));
  const paths = { success: "", failure: "", running: "", unticked: "" };
  changes.forEach((frame, at) => {
    const [left, right] = [axis.of(frame), axis.of(changes[at + 1] ?? Infinity)];
    const names = Object.keys(STATES).filter((name) => states(frame) & STATES[name]);
    names.forEach((name, place) => (paths[name] += boxPath(left, right, (100 * place) / names.length, (100 * (place + 1)) / names.length)));
  });
  return { ...paths, unticked: "" };
}

