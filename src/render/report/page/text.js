// Elements and numbers. A string only ever becomes a text node or an attribute's value.

/** An element from "tag.class", optional attributes, and children. Null and false children are dropped. */
function el(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null && value !== false) element.setAttribute(key, value);
  }
  return fill(element, parts);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** A sentence of the engine's, with what it sets in backticks as code. */
function prose(text) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", part) : part));
}

function section(id, title, ...children) {
  return el("section", { id }, el("h2", title), children);
}

/** A table that scrolls by itself in a narrow window. A title that starts with ">" heads a column of numbers. */
function table(label, titles, rows) {
  const cell = (tag, column, content) => el(titles[column].startsWith(">") ? `${tag}.figure` : tag, content);
  const head = el("tr", titles.map((title, column) => cell("th", column, title.replace(/^>/, ""))));
  const body = rows.map((row) => el("tr", row.map((content, column) => cell("td", column, content))));
  return scroller(label, el("table", el("thead", head), el("tbody", body)));
}

function scroller(label, content) {
  return el("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, content);
}

function number(value, digits = 5) {
  if (value == null) return "–";
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e9) ? rounded.toExponential() : String(rounded);
}

const seconds = (value) => (value == null ? "–" : `${number(value, 7)} s`);
const count = (value) => value.toLocaleString("en-US");
const some = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

function reading(variable, value) {
  if (value == null) return "not finite";
  return variable.boolean ? String(value !== 0) : number(value, variable.digits);
}

function quantity(variable, value) {
  return reading(variable, value) + (variable.unit ? ` ${variable.unit}` : "");
}

const cssColor = ([red, green, blue, alpha]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`;

