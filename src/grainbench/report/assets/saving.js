// Saves a chart as a standalone SVG file. Its subtitle is gathered from the `data-about` of the elements around it.

import { canvas, html, svg } from "grainbench/common";
import { data } from "grainbench/selection";

export const LINE_HEIGHT = 17;
const LETTER_WIDTH = 7.6, LONGEST_FILE_NAME = 110;

export const about = (text, ...children) => html("div", { "data-about": text }, children);

function subjectsOf(node) {
  const holder = node.parentElement?.closest("[data-about]");
  return holder ? [...subjectsOf(holder), holder.dataset.about] : [];
}

/** A figure's title and its Save button. `makeDrawing` gives an svg element, or a promise of one. */
export function caption(id, title, makeDrawing) {
  async function click() {
    const subjects = subjectsOf(node), sheet = titled(await makeDrawing(), title, subjects);
    const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(new XMLSerializer().serializeToString(sheet))}`;
    html("a", { href, download: fileName(id, title, subjects) }).click();
  }
  const node = html("figcaption", {}, html("h3", {}, title), html("button", { class: "small save", "aria-label": `Save SVG: ${title}`, click }, "Save SVG"));
  return node;
}

function titled(drawing, title, subjects) {
  const [width, height] = ["width", "height"].map((side) => Number(drawing.getAttribute(side)));
  const { grainbench_version, partial } = data.campaign, letters = Math.floor((width - 16) / LETTER_WIDTH);
  const wrapped = (text) => text.match(new RegExp(`\\S.{0,${letters - 1}}(?=\\s|$)|\\S{${letters}}`, "gu")) ?? [];
  const source = `grainbench ${grainbench_version}${partial ? ", from a PARTIAL campaign" : ""}`;
  const lines = [...wrapped(title).map((text) => [text, "bold"]), ...[...subjects, source].flatMap(wrapped).map((text) => [text])];
  const top = LINE_HEIGHT * lines.length + 12;
  return canvas(width, top + height,
    svg("title", {}, title),
    svg("rect", { width, height: top + height, fill: "#fff" }),
    lines.map(([text, weight], at) => svg("text", { x: 8, y: LINE_HEIGHT * (at + 1), "font-weight": weight }, text)),
    svg("g", { transform: `translate(0 ${top})` }, drawing.cloneNode(true)));
}

/** A checksum tells apart charts whose titles differ only in characters that a file's name cannot hold. */
function fileName(id, title, subjects) {
  const words = [id, ...subjects].join(" ").replace(/[^A-Za-z0-9_]+/g, "-").slice(0, LONGEST_FILE_NAME).replace(/-$/, "");
  const checksum = [...[id, title, ...subjects].join("\n")].reduce((sum, letter) => (Math.imul(sum, 31) + (letter.codePointAt(0) ?? 0)) >>> 0, 0);
  return `grainbench-${words}-${checksum.toString(36)}.svg`;
}
