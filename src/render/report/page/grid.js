// The grids of a map's layers. Points are in the units of the axes; a discrete axis has its values at 0, 1, 2, …

const layerOf = (view, id) => view.layers.find((layer) => layer.id === id);

/** The grid of the sampled starts, on whose cells the cursor moves. */
const startsOf = (view) => layerOf(view, "outcome").grid;

function cellAt({ edges, shape }, point) {
  const shares = point.map((at, side) => (at - edges[side][0]) / (edges[side][1] - edges[side][0]));
  if (!shares.every((share) => share >= 0 && share <= 1)) return null;
  return shares.map((share, side) => Math.min(Math.floor(share * shape[side]), shape[side] - 1));
}

/** The same operations as the sampler's, so this is a grid's start to the last bit. */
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

const startPoint = (view, run) => pointOf(view, (variable) => run.start[variable]);

/** The value of the variable along one side, at a point. */
const coordinate = ({ axes }, point, side) => axes[side].values?.[Math.round(point[side])] ?? point[side];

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

