// What a map's colours mean, and what its layers say of the cell under the cursor.

const OBSTACLE = { color: [26, 26, 26, 110], name: "the obstacle" };
/** The opacity of a layer that is drawn under another. */
const PALE = 0.22;

function usedKeys({ keys, marks, grid }) {
  const used = new Set(marks ? marks.map((points, at) => points.length > 0 && at) : grid.cells);
  return keys.filter((_, at) => used.has(at));
}

/** Colours as they look on a map's white ground. A browser that forces its own leaves a canvas alone, as it does the map. */
function sample(kind, colors) {
  const onWhite = ([red, green, blue, alpha]) => [...[red, green, blue].map((part) => 255 + ((part - 255) * alpha) / 255), 255];
  return Object.assign(imageOf({ shape: [colors.length, 1], cells: colors }, onWhite), { className: kind });
}

function legendOf(view, layer) {
  const key = ({ name, color }) => el("li", sample("swatch", [color]), name);
  const witness = view.witness && el("li", "★ the start of the witness");
  if (layer.keys) return el("ul.keys", usedKeys(layer).map(key), layer.obstacle && key(OBSTACLE), witness);
  const unproved = ({ name, color }) => key({ name: `not proved, sampled ${name}`, color: [...color.slice(0, 3), 255 * PALE] });
  const under = layer.id === "proved" && usedKeys(layerOf(view, "outcome")).map(unproved);
  const { label, range, colors } = layer.scale;
  const digits = [4, 6].find((digits) => number(range[0], digits - 1) !== number(range[1], digits - 1)) ?? 7;
  const ticks = [range[0], (range[0] + range[1]) / 2, range[1]].map((value) => el("span", number(value, digits)));
  return [el("div.scale", el("div", label), sample("bar", colors), el("div.ticks", ticks)), el("ul.keys", under, witness)];
}

/** As in "x = 1, y = 2". */
function placeText(view, point) {
  const each = ({ variable }, side) => `${view.signals[variable].name} = ${quantity(view.signals[variable], coordinate(view, point, side))}`;
  return view.axes.map(each).join(", ");
}

/** What every layer says of the starts in one cell. `layers.rs` gives each its values on their grid. */
function factsAt(view, point) {
  const starts = startsOf(view);
  const fact = ({ grid, cells, says, blank }) => {
    const value = says && valueAt({ ...starts, cells: cells ?? grid.cells }, point);
    if (value == null) return blank;
    return typeof says === "string" ? says.replace("{}", value) : says[value];
  };
  return view.layers.map(fact).filter(Boolean).join(" · ");
}

function readoutOf(view, layer, point) {
  const place = placeText(view, cellCentre(startsOf(view), cellAt(startsOf(view), point)));
  if (place && layer.apart) {
    return [el("b", placeText(view, point)), el("br"), `acting in this picture: ${layer.keys[valueAt(layer.grid, point)].name}`];
  }
  const title = view.oneStartEach ? place || "The only start" : place ? `The cell at ${place}` : "All starts";
  return [el("b", title), el("br"), factsAt(view, point)];
}

