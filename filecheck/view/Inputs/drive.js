// Uses the page as a person would, and writes what it sees into the page for --dump-dom.
const seen = [];
const details = () => seen.push(document.getElementById("details").textContent);

function pointAt(type, panel, bar) {
  const box = panel.canvas.getBoundingClientRect();
  panel.canvas.dispatchEvent(new PointerEvent(type, {
    clientX: box.left + xOf(panel, bar.start + bar.length / 2),
    clientY: box.top + bar.row.top - panel.box.scrollTop + ROW / 2}));
  details();
}

function search(words) {
  const box = document.getElementById("find");
  box.value = words;
  box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
  details();
}

function redPixels({pen, canvas}) {
  const pixels = new Uint32Array(pen.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  return pixels.filter(pixel => pixel === 0xff1e1ec8).length;
}

const firstOf = (panel, kind) => panel.rows.find(row => row.kind === kind).bars[0];
seen.push("lanes: " + [...new Set(panels[0].rows.map(row => row.name))].join(", "));
seen.push("fault marked: " + panels.map(panel => redPixels(panel) > 0));
seen.push("foreign elements: " + document.querySelectorAll("b, i, u").length);
pointAt("click", panels[0], firstOf(panels[0], 0));
pointAt("pointermove", panels[0], firstOf(panels[0], STALL));
pointAt("pointermove", panels[0], firstOf(panels[0], OPEN_ID));
document.getElementById("in").click();
seen.push(`zoomed to ${Math.round(100 * view.length / total)}%`);
search(nodes.at(-1).name);
document.querySelector("#faults button")?.click();
details();

// However many nodes there are, a frame draws no more than the pixels can show.
let rectangles = 0;
panels[0].pen.fillRect = () => rectangles++;
document.getElementById("fit").click();
seen.push(`bounded: ${rectangles < 2 * panels[0].width * panels[0].rows.length}`);
document.body.replaceChildren(Object.assign(document.createElement("xmp"),
                                            {textContent: "\n" + seen.join("\n")}));
