// Draws a scope.
import { isFailure, labelOf, pathOf, projects, run, shortNameOf } from "./data.mjs";
import { fill, leadingTo, leadingToFile, make, part, shape, visible } from "./dom.mjs";
import { layOut } from "./layout.mjs";

const LONGEST_CAPTION = 26;
const BOX_HEIGHT = 26;
const SMALLEST_SCALE = 0.75;
const WITHOUT_EDGES =
  "The shards' reports hold no edges. Run merge in their checkout to draw them.";
// So that no status is told by colour alone.
const SIGNS = new Map([
  ["passed", "✓"],
  ["cached", "↺"],
  ["flaky", "~"],
  ["failed", "✗"],
  ["timeout", "✗"],
  ["blocked", "⊘"],
  ["quarantined", "!"],
  ["cancelled", "–"],
]);

const ruler = document.createElement("canvas").getContext("2d");
if (ruler) ruler.font = `13px ${getComputedStyle(document.body).fontFamily}`;

const projectFolders = new Set(projects.map(({ path }) => path));

/**
 * Projects' files tend to end alike, so a long path keeps its project's folder and loses its middle.
 * @param {string} file
 */
function shortPathOf(file) {
  const parts = file.split("/");
  for (let depth = parts.length - 2; file.length > LONGEST_CAPTION && depth > 0; depth--) {
    if (projectFolders.has(parts.slice(0, depth).join("/"))) {
      return `${parts[depth - 1]}/…/${parts.at(-1)}`;
    }
  }
  return file;
}

/**
 * Long names tend to differ at their ends.
 * @param {import("./scope.mjs").Key} key
 */
function captionOf(key) {
  const isFile = typeof key === "string";
  const letters = [...visible(isFile ? shortPathOf(key) : shortNameOf(key))];
  const name =
    letters.length > LONGEST_CAPTION ? ["…", ...letters.slice(1 - LONGEST_CAPTION)] : letters;
  const sign = isFile ? undefined : SIGNS.get(labelOf(projects[key].result));
  return (sign ? `${sign} ` : "") + name.join("");
}

/** @param {import("./scope.mjs").Key} key */
const boxWidthOf = (key) => Math.ceil(ruler?.measureText(captionOf(key)).width ?? 200) + 20;

/** @param {import("./layout.mjs").Route} route */
function drawRoute({ arrow, boxes }) {
  let line = `M${boxes[0].x + boxes[0].width},${boxes[0].y}`;
  boxes.slice(1).forEach((box, at) => {
    const last = boxes[at];
    const middle = (last.x + last.width + box.x) / 2;
    line += `h6C${middle},${last.y} ${middle},${box.y} ${box.x - 8},${box.y}H${box.x}`;
    if (box.key === undefined) line += `h${box.width}`;
  });
  const end = boxes[boxes.length - 1];
  const head = arrow.isBackward
    ? `M${boxes[0].x + boxes[0].width},${boxes[0].y}l7,-3.5v7z`
    : `M${end.x},${end.y}l-7,-3.5v7z`;
  return shape(
    "g",
    { class: `arrow${arrow.testOnly ? " test-only" : ""}${arrow.onPath ? " on-path" : ""}` },
    shape("path", { d: line, class: "line" }),
    shape("path", { d: head, class: "head" }),
  );
}

/**
 * @param {import("./layout.mjs").Box} box
 * @param {number} [chosen]
 */
function drawBox({ key = "", x, y, width }, chosen) {
  const isFile = typeof key === "string";
  const label = isFile ? "file" : labelOf(projects[key].result);
  const title = isFile ? key : projects[key].name;
  const element = shape(
    "g",
    { class: `node ${label}${key === chosen ? " chosen" : ""}`, transform: `translate(${x},${y})` },
    shape("title", {}, label ? `${title} (${label})` : title),
    shape("rect", { y: -BOX_HEIGHT / 2, width, height: BOX_HEIGHT, rx: isFile ? 13 : 5 }),
    shape("text", { x: 10, y: 4.5 }, captionOf(key)),
  );
  element.setAttribute("tabindex", "0");
  element.setAttribute("role", "button");
  return isFile ? leadingToFile(element, key) : leadingTo(element, key);
}

/**
 * @param {import("./scope.mjs").Scope} scope
 * @param {number} [chosen]
 */
export function showGraph(scope, chosen) {
  const room = part("graph").clientWidth;
  const { boxes, routes, width, height } = layOut(scope, boxWidthOf, room);
  const scale = Math.max(SMALLEST_SCALE, Math.min(1, room / width));
  const drawing = shape("svg", {
    viewBox: `0 0 ${width} ${height}`,
    width: Math.floor(width * scale),
    height: Math.floor(height * scale),
  });
  // The paths come last, to lie on top.
  const lines = routes.reverse().map((route) => ({ ...route, element: drawRoute(route) }));
  for (const line of lines) drawing.append(line.element);

  /** @param {import("./scope.mjs").Key} [key] */
  const light = (key) => {
    const path = typeof key === "number" ? pathOf(key) : [];
    for (const { arrow, element } of lines) {
      element.classList.toggle("lit", Boolean(arrow.onPath) && path.includes(Number(arrow.to)));
      element.classList.toggle(
        "near",
        key !== chosen && [arrow.from, arrow.to].includes(key ?? -1),
      );
    }
  };
  for (const box of boxes) {
    const element = drawing.appendChild(drawBox(box, chosen));
    for (const event of ["pointerenter", "focus"]) {
      element.addEventListener(event, () => light(box.key));
    }
    for (const event of ["pointerleave", "blur"]) {
      element.addEventListener(event, () => light(chosen));
    }
  }
  light(chosen);

  const frame = make("div", "frame", drawing);
  const back = chosen !== undefined && leadingTo(make("button", "link", "← Overview"), -1);
  const legend = [
    Math.floor(width * scale) > room && "Scroll sideways for the rest.",
    "Arrows lead from a dependency to what uses it.",
    scope.arrows.some((arrow) => arrow.testOnly) && "Dashed: only tests use it.",
    run && scope.arrows.some((arrow) => arrow.onPath) && "Blue: the path from a change.",
  ];
  part("graph").replaceChildren();
  fill(part("graph"), [
    make("p", "caption", back, make("span", "", run?.lacksEdges ? WITHOUT_EDGES : scope.caption)),
    frame,
    scope.arrows.length > 0 && make("p", "caption faint", legend.filter(Boolean).join(" ")),
  ]);
  const centre =
    boxes.find((box) => box.key === chosen) ??
    boxes.find(({ key }) => typeof key === "number" && isFailure(projects[key].result)) ??
    boxes[0];
  if (!centre) return;
  frame.scrollLeft = (centre.x + centre.width + 60) * scale - frame.clientWidth;
  frame.scrollTop = centre.y * scale - frame.clientHeight / 2;
}
