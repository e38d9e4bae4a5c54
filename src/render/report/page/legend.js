// What a map's colours mean, and what its layers say of the cell under the cursor.

const OBSTACLE = { color: [26, 26, 26, 110], name: "the obstacle" };
const UNPROVED = { color: [0, 114, 178, 56], name: "pale: not proved; the sampled outcome shows" };

function legendOf(view, layer) {
  const key = ({ name, color }) => {
    const swatch = el("span.swatch");
    swatch.style.background = cssColor(color);
    return el("li", swatch, name);
  };
  const witness = view.witness && el("li", "★ the start of the witness");
  if (layer.keys) {
    const used = new Set(layer.marks ? layer.marks.map((points, at) => points.length > 0 && at) : layer.grid.cells);
    return el("ul.keys", layer.keys.filter((_, at) => used.has(at)).map(key), layer.obstacle && key(OBSTACLE), witness);
  }
  const { label, range, colors } = layer.scale;
  const bar = el("div.bar");
  bar.style.background = `linear-gradient(to right, ${colors.map(cssColor)})`;
  const digits = [4, 6].find((digits) => number(range[0], digits - 1) !== number(range[1], digits - 1)) ?? 7;
  const ticks = [range[0], (range[0] + range[1]) / 2, range[1]].map((value) => el("span", number(value, digits)));
  return [el("div.scale", el("div", label), bar, el("div.ticks", ticks)), el("ul.keys", layer.id === "proved" && key(UNPROVED), witness)];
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

