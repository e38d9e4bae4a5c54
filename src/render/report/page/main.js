// Unpacks the data, and puts the page in place of its plain version.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = await unpack(document.getElementById("data").textContent);
const [{ chatter, lemmas, comparison }, { version }] = [data.findings, data.report];
const explorer = new Explorer(data);
const sections = [
  verdictsSection(data, explorer),
  treesSection(data),
  explorer.element,
  chatter && chatterSection(chatter),
  lemmas && lemmasSection(lemmas),
  comparison && comparisonSection(comparison, data.views, explorer),
  modelSection(data),
].filter(Boolean);
const links = sections.map(({ id, firstChild }) => el("a", { href: `#${id}` }, firstChild.textContent));
document.getElementById("plain").replaceWith(
  el("header", el("p.note", `btspace ${version} report`), el("h1", data.title), el("p", data.model.description), el("nav", links)),
  el("main", sections),
);
explorer.showView(0);
