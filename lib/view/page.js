"use strict";
// Draws the timeline that page.c wrote. Only what is in view is drawn, and at most one bar to a
// pixel, so the size of the program hardly matters. Text from the input goes only to textContent
// and fillText.
const NONE = -1, OPEN_ID = 1, STALL = 2, STALL_UNIT = 2;
const ROW = 20, AXIS = 22, MARGIN = 130, MOST_FAULTS = 1000;
const SEVERITIES = ["note", "warning", "error"];
const LANE_COLOURS = ["#8ab8ec", "#c7aeea", "#86d0dc", "#e8accb", "#8fd3b0", "#aab4f0"];
const NODE_COLOURS = [null, "#f7c948", "#f29d49", "#9aa5b1"]; // signal, wait, fence
const NODE_LETTERS = [null, "S", "W", "F"];
const RED = "#c81e1e", INK = "#1f2933";

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const source = new Map(data.source.map(([text, line]) => [line, text]));
const nodes = data.nodes.map(([name, line, latency, kind]) => ({name, line, latency, kind}));
const blocks = data.blocks.map(([name, start, length]) => ({name, start, length}));
const total = Math.max(1, blocks.at(-1).start + blocks.at(-1).length);
const faulty = new Set(data.faults.filter(fault => fault[1] > 0 && fault[3] !== NONE)
                                  .map(fault => fault[3]));
const view = {start: 0, length: total, selected: NONE};

function append(parent, tag, text = "", className = "") {
  return parent.appendChild(
    Object.assign(document.createElement(tag), {textContent: text, className}));
}

// The index of the last item that starts at or before `time`, or 0.
function lastBefore(items, time) {
  let low = 0, high = items.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (items[middle].start <= time) low = middle; else high = middle - 1;
  }
  return low;
}

// Units and pipes come first, then the stalls, then the ids.
function makeRows(track, which) {
  const rowsOfLane = data.lanes.map(([name, kind, ...counts], lane) =>
    Array.from({length: counts[which]}, (_, row) => ({name, kind, lane, row, bars: [], reach: 0})));
  for (const [lane, row, start, length, node, other, stall] of track.bars) {
    const own = rowsOfLane[lane][row];
    own.bars.push({start, length, node, other, stall, row: own});
    own.reach = Math.max(own.reach, length, own.kind ? 0 : nodes[node].latency);
  }
  const rank = row => [0, 2, 1][row.kind];
  return rowsOfLane.flat().sort((a, b) => rank(a) - rank(b) ||
    (a.kind === OPEN_ID ? a.name.localeCompare(b.name, "en", {numeric: true}) : 0));
}

function makePanel(track, which) {
  const title = append(byId("tracks"), "h2", track.name);
  append(title, "span", ` ${track.length.toLocaleString("en")} cycles`);
  const box = append(byId("tracks"), "div", "", "panel");
  const rows = makeRows(track, which), barOfNode = [];
  rows.forEach((row, index) => {
    row.top = AXIS + index * ROW;
    if (!row.kind) row.bars.forEach(bar => barOfNode[bar.node] = bar);
  });
  const content = append(box, "div");
  content.style.height = `${AXIS + rows.length * ROW}px`;
  const canvas = append(content, "canvas");
  const faults = which === 0 ? faulty : new Set();
  return {box, canvas, pen: canvas.getContext("2d"), rows, barOfNode, faults, name: track.name};
}

const panels = data.tracks.map(makePanel);
const scale = panel => Math.max(1, panel.box.clientWidth - MARGIN) / view.length;
const xOf = (panel, time) => MARGIN + (time - view.start) * panel.scale;
const timeOf = (panel, x) => view.start + (x - MARGIN) / scale(panel);
const nameOf = node => node === NONE ? "" : nodes[node].name;

function label(pen, text, x, y, width) {
  const fits = Math.floor(width / 6.7);
  if (fits < Math.min(text.length, 3)) return;
  pen.fillStyle = INK;
  pen.fillText(text.length > fits ? text.slice(0, fits - 1) + "\u2026" : text, x, y + ROW / 2);
}

function barColour(panel, bar) {
  const {kind, lane} = bar.row;
  if (kind === STALL) return bar.stall === STALL_UNIT ? "#cbd2d9" : "#e4e7eb";
  if (kind === OPEN_ID) return panel.faults.has(bar.node) ? "#f8b4b4" : "#fce9a6";
  return NODE_COLOURS[nodes[bar.node].kind] ?? LANE_COLOURS[lane % LANE_COLOURS.length];
}

function barLabel(bar) {
  if (bar.row.kind === OPEN_ID) return `${nameOf(bar.node)}\u2192${nameOf(bar.other)}`;
  if (bar.row.kind !== STALL) return nameOf(bar.node);
  return `${bar.stall === STALL_UNIT ? "unit held by" : "for"} ${nameOf(bar.other)}`;
}

function drawRow(panel, row, y) {
  const {pen} = panel, {bars} = row;
  let covered = -Infinity;
  for (let at = lastBefore(bars, view.start - row.reach); at < bars.length; at++) {
    const bar = bars[at];
    if (bar.start > view.start + view.length) break;
    const left = Math.max(MARGIN - 1, xOf(panel, bar.start));
    const right = Math.min(panel.width, xOf(panel, bar.start + bar.length));
    if (right < covered + 1) continue;
    pen.fillStyle = barColour(panel, bar);
    if (!row.kind) {
      const ready = Math.min(panel.width, xOf(panel, bar.start + nodes[bar.node].latency));
      if (ready > left) pen.fillRect(left, y + ROW - 3, ready - left, 1);
    }
    if (right < MARGIN) continue;
    pen.fillRect(left, y + 2, Math.max(1, right - left - 1), ROW - 4);
    const letter = !row.kind && right - left < 36 && NODE_LETTERS[nodes[bar.node].kind];
    if (right - left > 10) label(pen, letter || barLabel(bar), left + 2, y, right - left - 2);
    covered = right;
  }
}

function outline(panel, node, colour) {
  const bar = panel.barOfNode[node], {pen} = panel;
  if (!bar) return;
  const x = xOf(panel, bar.start), width = Math.max(3, bar.length * panel.scale);
  pen.strokeStyle = colour;
  pen.lineWidth = 2;
  pen.strokeRect(x - 1, bar.row.top - panel.box.scrollTop + 1, width + 1, ROW - 2);
  pen.fillStyle = colour + "30";
  pen.fillRect(x, 0, 1, panel.height);
}

// Each block counts its cycles from 0.
function drawAxis(panel) {
  const {pen} = panel, end = view.start + view.length;
  const rough = 80 / panel.scale, power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(1, [1, 2, 5, 10].find(factor => factor * power >= rough) * power);
  pen.fillStyle = "#f5f7fa";
  pen.fillRect(0, 0, panel.width, AXIS);
  for (const block of blocks.slice(lastBefore(blocks, view.start), lastBefore(blocks, end) + 1)) {
    const stop = Math.min(end, block.start + block.length);
    if (block.length * panel.scale < 3) continue;
    const first = Math.max(0, Math.ceil((view.start - block.start) / step) * step);
    for (let cycle = first; block.start + cycle < stop; cycle += step) {
      const x = xOf(panel, block.start + cycle), named = cycle === 0 && blocks.length > 1;
      pen.fillStyle = "#9aa5b1";
      pen.fillRect(x, 0, 1, named ? panel.height : AXIS);
      const room = Math.min(step, stop - block.start - cycle) * panel.scale - 4;
      label(pen, named ? block.name : String(cycle), x + 3, 1, room);
    }
  }
}

function draw(panel) {
  const {box, canvas, pen} = panel, top = box.scrollTop;
  Object.assign(panel, {width: box.clientWidth, height: box.clientHeight, scale: scale(panel)});
  canvas.width = panel.width * devicePixelRatio;
  canvas.height = panel.height * devicePixelRatio;
  canvas.style.height = `${panel.height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, {font: "11px ui-monospace, monospace", textBaseline: "middle"});
  const shown = panel.rows.slice(Math.floor(top / ROW), Math.ceil((top + panel.height) / ROW));
  shown.forEach(row => drawRow(panel, row, row.top - top));
  panel.faults.forEach(node => outline(panel, node, RED));
  outline(panel, view.selected, INK);
  pen.fillStyle = "#f5f7fa";
  pen.fillRect(0, 0, MARGIN - 2, panel.height);
  for (const row of shown.filter(row => row.row === 0)) {
    pen.fillStyle = "#e4e7eb";
    pen.fillRect(0, row.top - top, panel.width, 1);
    label(pen, row.name, 6, row.top - top, MARGIN - 10);
  }
  drawAxis(panel);
}

function show(start, length) {
  view.length = Math.min(total, Math.max(4, length));
  view.start = Math.max(0, Math.min(total - view.length, start));
  panels.forEach(draw);
}

function zoom(factor, fixed = view.start + view.length / 2) {
  const length = Math.min(total, Math.max(4, view.length * factor));
  show(fixed - (fixed - view.start) * length / view.length, length);
}

function describeNode(node) {
  const {name, line, latency} = nodes[node];
  const starts = panels.map(panel => {
    const {start} = panel.barOfNode[node];
    return `${panel.name.toLowerCase()} at cycle ${start - blocks[lastBefore(blocks, start)].start}`;
  });
  return `${name}: ${starts.join(", ")}; latency ${latency}\nline ${line}: ${source.get(line) ?? ""}`;
}

function describe(bar) {
  if (bar.row.kind === OPEN_ID) {
    return `${bar.row.name} is open for ${bar.length} cycles, from ` +
      `${nameOf(bar.node) || "before the block"} to ${nameOf(bar.other) || "after the block"}`;
  }
  if (bar.row.kind !== STALL) return describeNode(bar.node);
  const cause = bar.stall === STALL_UNIT ? "its unit, held by" : "the result of";
  return `${nameOf(bar.node)} stalls ${bar.length} cycles for ${cause} ${nameOf(bar.other)}`;
}

function barAt(panel, event) {
  const row = panel.rows[Math.floor((event.offsetY + panel.box.scrollTop - AXIS) / ROW)];
  if (!row || event.offsetX < MARGIN || event.offsetY < AXIS) return null;
  const time = timeOf(panel, event.offsetX), slack = 2 / scale(panel);
  const bar = row.bars[lastBefore(row.bars, time)];
  return time > bar.start - slack && time < bar.start + bar.length + slack ? bar : null;
}

function select(node) {
  view.selected = node;
  byId("details").textContent = node === NONE ? "" : describeNode(node);
  panels.forEach(draw);
}

function goTo(node) {
  const length = Math.min(view.length, 200);
  for (const panel of panels) panel.box.scrollTop = panel.barOfNode[node].row.top - AXIS - ROW * 4;
  show(panels[0].barOfNode[node].start - length / 2, length);
  select(node);
}

// A whole name or a line number first; then part of a line, going on from the last one found.
function find(words) {
  const rest = nodes.map((_, step) => (view.selected + 1 + step) % nodes.length);
  const node = rest.find(at => nodes[at].name === words || String(nodes[at].line) === words) ??
    rest.find(at => (source.get(nodes[at].line) ?? nodes[at].name).includes(words));
  if (node === undefined) byId("details").textContent = "No such node"; else goTo(node);
}

function listen(panel) {
  const {canvas} = panel;
  let dragged = 0;
  panel.box.onscroll = () => draw(panel);
  canvas.onpointerdown = () => dragged = 0;
  canvas.onpointermove = event => {
    if (event.buttons) {
      dragged += Math.abs(event.movementX);
      show(view.start - event.movementX / scale(panel), view.length);
    }
    const bar = barAt(panel, event);
    if (bar) byId("details").textContent = describe(bar);
  };
  canvas.onclick = event => {
    const bar = barAt(panel, event);
    if (dragged < 4) select(!bar ? NONE : bar.node === NONE ? bar.other : bar.node);
  };
  canvas.addEventListener("wheel", event => {
    if (event.ctrlKey || event.metaKey) {
      zoom(1.003 ** event.deltaY, timeOf(panel, event.offsetX));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      show(view.start + event.deltaX / scale(panel), view.length);
    } else {
      return;
    }
    event.preventDefault();
  }, {passive: false});
}

function listFaults() {
  for (const [message, severity, line, node] of data.faults.slice(0, MOST_FAULTS)) {
    const item = append(byId("faults"), "li", "", SEVERITIES[severity]);
    const text = `${line ? `line ${line}: ` : ""}${SEVERITIES[severity]}: ${message}`;
    append(item, node === NONE ? "span" : "button", text).onclick = () => node !== NONE && goTo(node);
  }
  if (data.faults.length > MOST_FAULTS) {
    append(byId("faults"), "li", `and ${data.faults.length - MOST_FAULTS} more`, "note");
  }
}

document.title = byId("file").textContent = data.file;
if (panels.length === 1) append(byId("tracks"), "h2", "No schedule to show");
listFaults();
panels.forEach(listen);
blocks.forEach(block => append(byId("block"), "option", block.name));
byId("block").hidden = blocks.length === 1;
byId("block").onchange = event => {
  const {start, length} = blocks[event.target.selectedIndex - 1] ?? {start: 0, length: total};
  show(start, length);
};
byId("find").onkeydown = event => void (event.key === "Enter" && find(event.target.value.trim()));
byId("in").onclick = () => zoom(0.5);
byId("out").onclick = () => zoom(2);
byId("fit").onclick = () => show(0, total);
onresize = () => panels.forEach(draw);
show(0, total);
