// The changed files, to search, each with its path to every project that it selects.
import { projects, urgencyOf } from "./data.mjs";
import { badge, counted, figure, fileLink, folded, linkTo, make, paged, part } from "./dom.mjs";
import { fileGroups, hasPaths, pathsFrom } from "./spread.mjs";

const GROUPS_OPEN = 2;
const fileSearch = /** @type {HTMLInputElement} */ (part("file-search"));

/**
 * The projects on a path, from the file on. A chosen project's details have each step in full.
 * @param {import("./spread.mjs").Path} path
 * @returns {import("./dom.mjs").Child[]}
 */
function hopsOf({ project, steps }) {
  const hops = [project, ...steps().flatMap((step) => step.project ?? step.unlisted ?? [])];
  hops.reverse();
  if (hops.length > 6) hops.splice(2, hops.length - 5, `${figure(hops.length - 5)} more`);
  return hops.flatMap((hop) => [" → ", typeof hop === "number" ? linkTo(hop) : hop]);
}

/**
 * What its projects alone do not say of a path.
 * @param {import("./spread.mjs").Path} path
 */
function noteOn({ steps, inBase }) {
  const last = steps().at(-1);
  const first = steps()
    .flatMap((step) => step.project ?? step.unlisted ?? [])
    .at(-1);
  const owner = typeof first === "number" ? projects[first].name : first;
  const how = last && !last.holds && (owner === undefined ? last.text : `${owner} ${last.text}`);
  return [how, inBase && "as it was in the base"].filter(Boolean).join(", ");
}

/** @param {import("./spread.mjs").Group} group */
function pathList(group) {
  /** @param {import("./spread.mjs").Path} path */
  const urgency = (path) => urgencyOf(projects[path.project].result);
  const paths = pathsFrom(group).sort((left, right) => urgency(left) - urgency(right));
  const isAlike = (/** @type {typeof paths[number]} */ path) =>
    path.steps().length === 1 && noteOn(path) === noteOn(paths[0]);
  const common = paths.length > 1 && paths.every(isAlike) && noteOn(paths[0]);
  return [
    common && make("p", "faint", `Each ${common}.`),
    paged(make("ul", "paths"), paths, 10, (path) => {
      const note = !common && noteOn(path);
      const ending = badge(projects[path.project].result);
      return make(
        "li",
        "",
        ...hopsOf(path),
        " ",
        ending,
        note && make("span", "faint", ` (${note})`),
      );
    }),
  ];
}

/**
 * @param {string[]} files
 * @param {number} count More, where the page does not name them all.
 */
export function fileList(files, count) {
  return [
    paged(make("ul"), files, 20, (file) =>
      make("li", "", hasPaths ? fileLink(file) : make("code", "", file)),
    ),
    count > files.length &&
      make("p", "faint", `The page does not name ${figure(count - files.length)} more.`),
  ];
}

/**
 * @param {string[]} files
 * @param {number} count
 */
export const filesTitle = (files, count) => [
  make("code", "", files[0]),
  count > 1 && ` and ${counted(count - 1, "more file")}`,
];

/**
 * @param {{group: import("./spread.mjs").Group, files: string[], count: number}} found
 * @param {number} place
 */
function groupEntry({ group, files, count }, place) {
  const selected = group.selects > 0 ? counted(group.selects, "project") : "no project";
  const title = [...filesTitle(files, count), ` ${count > 1 ? "select" : "selects"} ${selected}`];
  if (group.selects === 0 && count === 1) return make("p", "unfolded", ...title);
  const content = () =>
    group.selects === 0
      ? fileList(files, count)
      : [
          ...pathList(group),
          count > 1 &&
            folded([`All ${counted(count, "file")}`], () => fileList(files, count), false),
        ];
  return folded(title, content, place < GROUPS_OPEN && group.selects > 0);
}

/** A file's whole path finds it alone. */
function matchingGroups() {
  const sought = fileSearch.value;
  if (!sought)
    return fileGroups.map((group) => ({ group, files: group.files, count: group.count }));
  const own = fileGroups.find((group) => group.files.includes(sought));
  if (own) return [{ group: own, files: [sought], count: 1 }];
  const words = sought.toLowerCase().split(/\s+/);
  return fileGroups.flatMap((group) => {
    const files = group.files.filter((file) =>
      words.every((word) => file.toLowerCase().includes(word)),
    );
    return files.length > 0 ? { group, files, count: files.length } : [];
  });
}

function listChanges() {
  const found = matchingGroups();
  const total = fileGroups.reduce((sum, group) => sum + group.count, 0);
  const count = found.reduce((sum, each) => sum + each.count, 0);
  part("file-count").textContent =
    (count < total ? `${figure(count)} of ` : "") + counted(total, "changed file");
  const list = hasPaths
    ? paged(make("div"), found, 10, groupEntry)
    : make("div", "", ...found.flatMap((each) => fileList(each.files, each.count)));
  part("file-list").replaceChildren(list);
}

/** @param {string} file */
export function showChange(file) {
  fileSearch.value = file;
  listChanges();
  part("changes").scrollIntoView();
  part("file-list").querySelector("summary")?.focus({ preventScroll: true });
}

export function showChanges() {
  if (fileGroups.length === 0) return;
  part("changes").hidden = false;
  fileSearch.addEventListener("input", listChanges);
  listChanges();
}
