// The list of projects, and what a search, a filter or a choice does.
import { showChange, showChanges } from "./changes.mjs";
import { LABELS, grouped, labelOf, projects, run, shortNameOf, urgencyOf } from "./data.mjs";
import { showDetails } from "./details.mjs";
import { badge, counted, figure, leadingTo, make, paged, part } from "./dom.mjs";
import { showGraph } from "./graph.mjs";
import { showContents, showFailures, showGraphTitle, showVerdict } from "./overview.mjs";
import { neighbourhoodOf, overviewOf } from "./scope.mjs";
import { showShards, showTimeline } from "./timeline.mjs";

const search = /** @type {HTMLInputElement} */ (part("search"));
const filter = /** @type {HTMLSelectElement} */ (part("filter"));
const byUrgency = projects
  .map((_, at) => at)
  .sort((left, right) => urgencyOf(projects[left].result) - urgencyOf(projects[right].result));
/** @type {Map<string, number[]>} */
const filters = new Map([["all", byUrgency]]);
/** @type {number[]} */
let listed = [];
/** @type {number | undefined} */
let chosen;

function offerFilters() {
  const selected = byUrgency.filter((at) => projects[at].selected);
  if (selected.length > 0) filters.set("selected", selected);
  for (const [label, members] of grouped(byUrgency, (at) => labelOf(projects[at].result))) {
    if (LABELS.includes(label)) filters.set(label, members);
  }
  for (const [name, members] of filters) {
    filter.add(new Option(`${name} (${figure(members.length)})`, name));
  }
  filter.value = filters.has("selected") ? "selected" : "all";
  filter.hidden = !run;
}

const listRows = () => [...part("list").querySelectorAll("button")];

function showChoice() {
  showGraph(chosen === undefined ? overviewOf(listed) : neighbourhoodOf(chosen), chosen);
  showDetails(chosen);
  const rows = listRows().filter((row) => row.dataset.project);
  const current = rows.find((row) => row.dataset.project === String(chosen));
  for (const row of rows) {
    row.setAttribute("aria-current", String(row === current));
    // The list is one stop for Tab, and the arrow keys move inside it.
    row.tabIndex = row === (current ?? rows[0]) ? 0 : -1;
  }
}

function showList() {
  const words = search.value.toLowerCase().split(/\s+/);
  /** @param {number} at */
  const matches = (at) => {
    const { name, path, change = "" } = projects[at];
    const text = `${name} ${path} ${change}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  listed = (filters.get(filter.value) ?? []).filter(matches);
  const others = byUrgency.filter(matches).length - listed.length;
  part("count").textContent =
    counted(listed.length, "project") + (others > 0 ? `, and ${figure(others)} under “all”` : "");
  part("list").replaceChildren();
  paged(part("list"), listed, 200, (at) => {
    const name = make("span", "", shortNameOf(at));
    return leadingTo(make("button", "row", name, badge(projects[at].result)), at);
  });
}

/** @param {string} hash */
function remember(hash) {
  // A sandboxed frame may have no history.
  try {
    if (hash !== (location.hash || "#")) history.pushState(null, "", hash);
  } catch {
    // The choice is shown all the same.
  }
}

/** @param {number} [at] */
function choose(at) {
  remember(at === undefined ? "#" : `#project=${encodeURIComponent(projects[at].name)}`);
  chosen = at;
  showChoice();
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const at = projects.findIndex((project) => project.name === address.get("project"));
  chosen = at < 0 ? undefined : at;
  showChoice();
  const file = address.get("change");
  if (file !== null) showChange(file);
}

/** @param {Event} event */
function followLink({ target }) {
  const link = target instanceof Element ? target.closest("[data-project], [data-file]") : null;
  if (!link) return;
  const file = link.getAttribute("data-file");
  if (file !== null) {
    remember(`#change=${encodeURIComponent(file)}`);
    return showChange(file);
  }
  const at = Number(link.getAttribute("data-project"));
  const isInList = part("list").contains(link);
  choose(at < 0 ? undefined : at);
  if (isInList) return;
  // The link may be gone, and the keyboard must not start again from the top.
  part("viewer").focus({ preventScroll: true });
  part("graph").scrollIntoView({ block: "nearest" });
}

/** @param {KeyboardEvent} event */
function followKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const rows = listRows();
  const place = rows.findIndex((row) => row === target);
  if (key === "/" && !(target instanceof HTMLInputElement)) {
    search.focus();
  } else if (key === "Escape" && chosen !== undefined) {
    choose();
  } else if (key === "Enter" && target === search) {
    choose(listed[0]);
  } else if (key === "ArrowDown" && (target === search || place >= 0)) {
    rows[place + 1]?.focus();
  } else if (key === "ArrowUp" && place >= 0) {
    (rows[place - 1] ?? search).focus();
  } else if ((key === "Enter" || key === " ") && target instanceof SVGElement) {
    followLink(event);
  } else {
    return;
  }
  event.preventDefault();
}

if (run) {
  showVerdict(run);
  showFailures();
  showTimeline(run);
  showShards(run);
  showChanges();
  showContents();
} else {
  showGraphTitle();
}
offerFilters();
showList();
followAddress();
part("viewer").tabIndex = -1;
if (chosen !== undefined) part("projects").scrollIntoView();
for (const control of [search, filter]) {
  control.addEventListener("input", () => {
    showList();
    choose();
  });
}
document.addEventListener("click", followLink);
document.addEventListener("keydown", followKey);
window.addEventListener("popstate", followAddress);
