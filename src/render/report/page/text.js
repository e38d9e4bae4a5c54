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
  return el("section", { id }, el("h2", { tabindex: -1 }, title), children);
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

/** A figure of the engine's. As an image, nothing in it can act on the page. */
function picture(label, { svg, png }) {
  const src = svg ? `data:image/svg+xml,${encodeURIComponent(svg)}` : `data:image/png;base64,${png}`;
  return scroller(label, el("img", { src, alt: label }));
}

const list = (lines) => el("ul", lines.map((line) => el("li", prose(line))));

/** A tag for a kind of evidence. */
const tag = (kind, text = kind) => el(`span.tag.${kind}`, text);

/** Labelled sentences. Those without a text are dropped, and the lines of a log or a run stand as they are. */
function remarks(entries) {
  const entry = ([label, text]) => [el("dt", capital(label)), ["log", "run"].includes(label) ? el("dd.log", text) : el("dd", prose(text))];
  const given = entries.filter(([, text]) => text);
  return given.length > 0 && el("dl", given.map(entry));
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
const capital = (text) => text.replace(/^[a-z]/, (letter) => letter.toUpperCase());

/** A signal's value. One that only its rounding would make a round number, such as a threshold, gets more digits. */
function reading(signal, value) {
  if (value == null) return "not finite";
  const word = signal.words.find(([each]) => each === value);
  if (word || signal.boolean) return word?.[1] ?? String(value !== 0);
  const looksRound = Number(value.toPrecision(signal.digits)) === Number(value.toPrecision(signal.digits - 2));
  return number(value, looksRound ? Math.max(signal.digits, 12) : signal.digits);
}

function quantity(signal, value) {
  return reading(signal, value) + (signal.unit ? ` ${signal.unit}` : "");
}

