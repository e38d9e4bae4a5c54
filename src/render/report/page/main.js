// Unpacks the data, and puts the page in place of its plain version. That of a tree file has no model.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Paper has no folds and no dark theme. */
function prepareForPrinting(explorer) {
  let folded = [];
  const setPrinting = (isPrinting) => {
    if (isPrinting) folded = [...folded, ...document.querySelectorAll("details:not([open])")];
    folded.forEach((fold) => (fold.open = isPrinting));
    if (!isPrinting) folded = [];
    document.documentElement.classList.toggle("printing", isPrinting);
    explorer?.update({});
  };
  addEventListener("beforeprint", () => setPrinting(true));
  addEventListener("afterprint", () => setPrinting(false));
}

const data = await unpack(document.getElementById("data").textContent);
const { chatter, lemmas, comparison } = data.findings ?? {};
const explorer = data.model && new Explorer(data);
const sections = [
  data.model && verdictsSection(data),
  (data.lint.level || !data.model) && lintSection(data.lint),
  data.trees.length > 0 && treesSection(data.trees),
  explorer?.element,
  chatter && chatterSection(chatter),
  lemmas && lemmasSection(lemmas),
  comparison && comparisonSection(comparison, data.views),
  data.model ? modelSection(data) : data.sources.length > 0 && section("files", "Files", sourceTexts(data.sources)),
].filter(Boolean);
document.getElementById("plain").replaceWith(
  el("header", el("p.note", `btspace ${data.version} report`), el("h1", data.title), el("p", data.model?.description)),
  el("nav", sections.map(({ id, firstChild }) => el("a", { href: `#${id}` }, firstChild.textContent))),
  el("main", sections),
);
explorer?.show([]);
prepareForPrinting(explorer);
// A place is found by its height, which the pictures have only once they are loaded.
await Promise.all([...document.images].map((image) => image.complete || new Promise((done) => (image.onload = image.onerror = done))));
new Place(explorer);
document.documentElement.classList.add("ready");
