// A map on a canvas. Points are in the units of the axes; a discrete axis has its values at 0, 1, 2, …

const INK = "#1a1a1a";
const OBSTACLE = { color: [26, 26, 26, 110], name: "the obstacle" };

function cellAt({ edges, shape }, point) {
  const cell = point.map((at, side) => Math.floor(((at - edges[side][0]) / (edges[side][1] - edges[side][0])) * shape[side]));
  return cell.every((index, side) => index >= 0 && index < shape[side]) ? cell : null;
}

function cellCentre({ edges, shape }, cell) {
  return cell.map((index, side) => edges[side][0] + ((index + 0.5) * (edges[side][1] - edges[side][0])) / shape[side]);
}

function valueAt(grid, point) {
  const cell = cellAt(grid, point);
  return cell && grid.cells[cell[0] * grid.shape[1] + cell[1]];
}

/** Where a state is drawn, given the value of each variable by its index. */
function pointOf(view, valueOf) {
  return [0, 1].map((side) => {
    const axis = view.axes[side];
    if (!axis) return 0;
    const value = valueOf(axis.variable) ?? NaN;
    if (!axis.values) return value;
    return axis.values.includes(value) ? axis.values.indexOf(value) : NaN;
  });
}

/** Whether a variable wraps round between two values. */
const wraps = ({ period }, from, to) => period != null && Math.abs(to - from) > period / 2;

function colorOf({ keys, scale }, value) {
  if (keys) return keys[value].color;
  const share = (value - scale.range[0]) / (scale.range[1] - scale.range[0]);
  return scale.colors[Math.round(Math.min(Math.max(share, 0), 1) * (scale.colors.length - 1))];
}

/** One pixel for each cell. */
function imageOf({ shape: [width, height], cells }, color) {
  const pixels = new ImageData(width, height);
  cells.forEach((value, at) => {
    if (value != null) pixels.data.set(color(value), 4 * ((height - 1 - (at % height)) * width + Math.floor(at / height)));
  });
  const canvas = el("canvas", { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

function roundTicks([lo, hi], most) {
  const power = 10 ** Math.floor(Math.log10((hi - lo) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (hi - lo) / (power * factor) <= most + 1e-9);
  const first = Math.ceil(lo / step - 1e-9);
  return Array.from({ length: Math.floor(hi / step + 1e-9) - first + 1 || 0 }, (_, at) => (first + at) * step);
}

function legendOf(layer) {
  const key = ({ name, color }) => {
    const swatch = el("span.swatch");
    swatch.style.background = cssColor(color);
    return el("li", swatch, name);
  };
  if (layer.keys) {
    const used = new Set(layer.marks ? layer.marks.map((points, at) => points.length > 0 && at) : layer.grid.cells);
    return el("ul.keys", layer.keys.filter((_, at) => used.has(at)).map(key), layer.obstacle && key(OBSTACLE));
  }
  const { label, range, colors } = layer.scale;
  const bar = el("div.bar");
  bar.style.background = `linear-gradient(to right, ${colors.map(cssColor)})`;
  const ticks = [range[0], (range[0] + range[1]) / 2, range[1]].map((value) => el("span", number(value, 4)));
  const unproved = layer.id === "proved" && el("ul.keys", key({ name: "pale: not proved; the sampled outcome shows", color: [0, 114, 178, 56] }));
  return [el("div.scale", el("div", label), bar, el("div.ticks", ticks)), unproved];
}

class Plot {
  canvas = el("canvas", {
    id: "map",
    tabindex: 0,
    role: "application",
    "aria-label": "Map of the starts",
    "aria-describedby": "map-help",
  });

  /** Draws a scene: its view and layer, its run at a frame, and the cursor if there is one. */
  draw(scene) {
    const { view, layer, cursor } = scene;
    const width = this.canvas.clientWidth;
    const height = view.axes.length === 2 ? Math.round(Math.min(0.85 * width, 520)) : 130;
    this.canvas.style.height = `${height}px`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = (this.pen = this.canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    const path = scene.run.ticks.map((_, frame) => pointOf(view, (variable) => scene.run.states[variable][frame]));
    this.ranges = this.rangesFor(view, scene.fitsRun ? path : []);
    const labels = this.ticks(view, 1, height / 60).map(([, label]) => pen.measureText(label).width);
    this.box = [[labels.length ? Math.max(...labels) + 32 : 12, width - 12], [height - 42, 6]];
    this.drawAxes(view, width, height);

    pen.save();
    pen.beginPath();
    pen.rect(this.box[0][0], this.box[1][1], this.box[0][1] - this.box[0][0], this.box[1][0] - this.box[1][1]);
    pen.clip();
    this.drawLayer(view, layer);
    this.drawRun(scene, path);
    this.drawMarks(view, layer);
    if (cursor) this.drawCursor(cursor);
    pen.restore();
  }

  /** The box of the starts and of `points`, with some room for a run that ends just outside. */
  rangesFor(view, points) {
    return view.layers[0].grid.edges.map((edges, side) => {
      if (!view.axes[side] || view.axes[side].values) return edges;
      const values = [...edges, ...points.map((point) => point[side]).filter((at) => Math.abs(at) < 1e150)];
      const [lo, hi] = [Math.min(...values), Math.max(...values)];
      return [lo - 0.02 * (hi - lo), hi + 0.02 * (hi - lo)];
    });
  }

  along(side, at) {
    const [[lo, hi], [from, to]] = [this.ranges[side], this.box[side]];
    return from + ((at - lo) / (hi - lo)) * (to - from);
  }

  pixel(point) {
    return point.map((at, side) => this.along(side, at));
  }

  pointUnder({ offsetX, offsetY }) {
    return [offsetX, offsetY].map((pixel, side) => {
      const [[lo, hi], [from, to]] = [this.ranges[side], this.box[side]];
      return lo + ((pixel - from) / (to - from)) * (hi - lo);
    });
  }

  ticks(view, side, most) {
    const axis = view.axes[side];
    if (!axis) return [];
    if (!axis.values) return roundTicks(this.ranges[side], Math.max(most, 3)).map((at) => [at, number(at, 12)]);
    const step = Math.ceil(axis.values.length / Math.max(most, 3));
    return axis.values.map((value, at) => [at, reading(view.variables[axis.variable], value)]).filter(([at]) => at % step === 0);
  }

  drawAxes(view, width, height) {
    const { pen, box: [[left, right], [bottom, top]] } = this;
    const title = (side) => {
      const variable = view.variables[view.axes[side]?.variable];
      return variable ? variable.name + (variable.unit ? ` (${variable.unit})` : "") : "";
    };
    pen.fillStyle = INK;
    pen.strokeStyle = "#888";
    pen.strokeRect(left, top, right - left, bottom - top);
    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const [at, label] of this.ticks(view, 1, height / 60)) {
      pen.fillRect(left - 4, this.along(1, at), 4, 1);
      pen.fillText(label, left - 7, this.along(1, at));
    }
    pen.textAlign = "center";
    for (const [at, label] of this.ticks(view, 0, width / 70)) {
      pen.fillRect(this.along(0, at), bottom, 1, 4);
      pen.fillText(label, this.along(0, at), bottom + 14);
    }
    pen.fillText(title(0), (left + right) / 2, bottom + 33, right - left);
    pen.rotate(-Math.PI / 2);
    pen.fillText(title(1), -(top + bottom) / 2, 8, bottom - top);
    pen.rotate(Math.PI / 2);
  }

  drawGrid(grid, color, opacity = 1) {
    grid.image ??= imageOf(grid, color);
    const [left, top] = this.pixel([grid.edges[0][0], grid.edges[1][1]]);
    const [right, bottom] = this.pixel([grid.edges[0][1], grid.edges[1][0]]);
    this.pen.imageSmoothingEnabled = false;
    this.pen.globalAlpha = opacity;
    this.pen.drawImage(grid.image, left, top, right - left, bottom - top);
    this.pen.globalAlpha = 1;
  }

  drawLayer(view, layer) {
    const under = view.layers.find(({ id }) => id === { proved: "outcome", boundaries: "acting" }[layer.id]);
    if (under) this.drawGrid(under.grid, (value) => colorOf(under, value), 0.22);
    if (layer.grid) this.drawGrid(layer.grid, (value) => colorOf(layer, value));
    if (layer.obstacle) this.drawGrid(layer.obstacle, () => OBSTACLE.color);
  }

  /** Drawn over the run, which would hide a boundary that it slides along. */
  drawMarks(view, layer) {
    const tall = view.axes.length === 2 ? 4 : 200;
    layer.marks?.forEach((points, at) => {
      this.pen.fillStyle = cssColor(layer.keys[at].color);
      for (const [x, y] of points.map((point) => this.pixel(point))) this.pen.fillRect(x - 2, y - tall / 2, 4, tall);
    });
  }

  /** Dark on a light halo, which shows on any colour. */
  stroke(shape, width) {
    for (const [color, extra] of [["white", 2.5], [INK, 0]]) {
      Object.assign(this.pen, { strokeStyle: color, lineWidth: width + extra, lineJoin: "round" });
      this.pen.stroke(shape);
    }
  }

  drawRun({ view, run, frame }, path) {
    const line = new Path2D();
    path.forEach((point, at) => {
      const jumps = ({ variable }) => wraps(view.variables[variable], run.states[variable][at - 1], run.states[variable][at]);
      line[at === 0 || view.axes.some(jumps) ? "moveTo" : "lineTo"](...this.pixel(point));
    });
    this.stroke(line, 1.5);
    for (const [at, radius, color] of [[0, 4, "white"], [frame, 5, INK]]) {
      const dot = new Path2D();
      dot.arc(...this.pixel(path[at]), radius, 0, 2 * Math.PI);
      this.stroke(dot, 2);
      this.pen.fillStyle = color;
      this.pen.fill(dot);
    }
  }

  drawCursor(cursor) {
    const [x, y] = this.pixel(cursor);
    this.stroke(new Path2D(`M${x - 11} ${y}h7m8 0h7M${x} ${y - 11}v7m0 8v7`), 1.5);
  }
}

