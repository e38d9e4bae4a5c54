// A map on a canvas. The canvas paints its own ground, so its axes show whatever a browser does to the page's colours.

const INK = "#1a1a1a";
const VIOLATION = "#d55e00";

function roundTicks([lo, hi], most) {
  const power = 10 ** Math.floor(Math.log10((hi - lo) / most));
  const step = power * [1, 2, 5, 10].find((factor) => (hi - lo) / (power * factor) <= most + 1e-9);
  const first = Math.ceil(lo / step - 1e-9);
  return Array.from({ length: Math.floor(hi / step + 1e-9) - first + 1 || 0 }, (_, at) => (first + at) * step);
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
    if (width === 0) return;
    const height = view.axes.length === 2 ? Math.round(Math.min(0.85 * width, 520)) : 110;
    this.canvas.style.aspectRatio = `${width} / ${height}`;
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = height * devicePixelRatio;
    const pen = (this.pen = this.canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px system-ui, sans-serif";
    const path = scene.run.ticks.map((_, frame) => pointOf(view, (variable) => scene.run.series[variable].values[frame]));
    this.ranges = this.rangesFor(view, scene.fitsRun ? path : []);
    const labels = this.ticks(view, 1, height / 60).map(([, label]) => pen.measureText(label).width);
    this.box = [[labels.length ? Math.max(...labels) + 32 : 12, width - 12], [height - 42, 6]];
    this.drawAxes(view, width, height);

    pen.save();
    pen.beginPath();
    pen.rect(this.box[0][0], this.box[1][1], this.box[0][1] - this.box[0][0], this.box[1][0] - this.box[1][1]);
    pen.clip();
    pen.fillStyle = "white";
    pen.fill();
    this.drawLayer(view, layer);
    this.drawRun(scene, path);
    this.drawMarks(view, layer);
    pen.restore();
    if (view.witness) this.drawStar(startPoint(view, view.runs[0]));
    if (cursor) this.drawCursor(cursor);
  }

  /** The box of the starts and of `points`, with some room for a run that ends just outside. */
  rangesFor(view, points) {
    return startsOf(view).edges.map((edges, side) => {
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
    return axis.values.map((value, at) => [at, reading(view.signals[axis.variable], value)]).filter(([at]) => at % step === 0);
  }

  drawAxes(view, width, height) {
    const { pen, box: [[left, right], [bottom, top]] } = this;
    const title = (side) => {
      const variable = view.signals[view.axes[side]?.variable];
      return variable ? variable.name + (variable.unit ? ` (${variable.unit})` : "") : "";
    };
    const theme = getComputedStyle(this.canvas);
    pen.fillStyle = theme.getPropertyValue("--paper");
    pen.fillRect(0, 0, width, height);
    pen.fillStyle = theme.getPropertyValue("--ink");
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
    const under = layerOf(view, { proved: "outcome", boundaries: "acting" }[layer.id]);
    if (under) this.drawGrid(under.grid, (value) => colorOf(under, value), PALE);
    if (layer.grid) this.drawGrid(layer.grid, (value) => colorOf(layer, value));
    if (layer.obstacle) this.drawGrid(layer.obstacle, () => OBSTACLE.color);
  }

  /** Drawn over the run, which would hide a boundary that it slides along. */
  drawMarks(view, layer) {
    const tall = view.axes.length === 2 ? 4 : 200;
    layer.marks?.forEach((points, at) => {
      this.pen.fillStyle = `rgb(${layer.keys[at].color.slice(0, 3)})`;
      for (const [x, y] of points.map((point) => this.pixel(point))) this.pen.fillRect(x - 2, y - tall / 2, 4, tall);
    });
  }

  /** On a light halo, which shows on any colour. */
  stroke(shape, width, ink = INK) {
    for (const [color, extra] of [["white", 2.5], [ink, 0]]) {
      Object.assign(this.pen, { strokeStyle: color, lineWidth: width + extra, lineJoin: "round" });
      this.pen.stroke(shape);
    }
  }

  /** A line through the ticks that are kept, but a box round those between two of them that swing to and fro. */
  drawRun({ view, run, frame }, path) {
    const series = view.axes.map(({ variable }) => run.series[variable]);
    const bands = series.map(({ bands }, side) => new Map(view.axes[side].values ? [] : bands.map(([at, ...range]) => [at, range])));
    const [line, boxes] = [new Path2D(), new Path2D()];
    path.forEach((point, at) => {
      const jumps = view.axes.some(({ variable }, side) => wraps(view.signals[variable], series[side].values[at - 1], series[side].values[at]));
      const swings = bands.some((each) => each.has(at - 1));
      line[at === 0 || jumps || swings ? "moveTo" : "lineTo"](...this.pixel(point));
      if (!swings) return;
      const corner = (end) => this.pixel(point.map((_, side) => bands[side]?.get(at - 1)?.[end] ?? path[at - 1 + end][side]));
      const [from, to] = [corner(0), corner(1)];
      boxes.rect(Math.min(from[0], to[0]) - 1, Math.min(from[1], to[1]) - 1, Math.abs(to[0] - from[0]) + 2, Math.abs(to[1] - from[1]) + 2);
    });
    this.stroke(line, 1.5);
    this.pen.fillStyle = `${INK}90`;
    this.pen.fill(boxes);
    for (const [at, radius, color] of [[0, 4, "white"], [frame, 5, INK]]) {
      const dot = new Path2D();
      dot.arc(...this.pixel(path[at]), radius, 0, 2 * Math.PI);
      this.stroke(dot, 2);
      this.pen.fillStyle = color;
      this.pen.fill(dot);
    }
    const [x, y] = this.pixel(path[run.ticks.indexOf(run.broken)] ?? [NaN, NaN]);
    if (Number.isFinite(x + y)) this.stroke(new Path2D(`M${x - 7} ${y - 7}l14 14m0 -14l-14 14`), 2.5, VIOLATION);
  }

  drawStar(point) {
    const [[x, y], star] = [this.pixel(point), new Path2D()];
    for (let corner = 0; corner < 10; corner++) {
      const [radius, angle] = [corner % 2 ? 4 : 10, (corner * Math.PI) / 5];
      star.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
    }
    star.closePath();
    this.stroke(star, 1.5);
    this.pen.fillStyle = VIOLATION;
    this.pen.fill(star);
  }

  drawCursor(cursor) {
    const [x, y] = this.pixel(cursor);
    this.stroke(new Path2D(`M${x - 11} ${y}h7m8 0h7M${x} ${y - 11}v7m0 8v7`), 1.5);
  }
}

