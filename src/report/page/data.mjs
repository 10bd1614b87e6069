// What html.cpp wrote, and what follows from it. A project, step or log is named by its index.

/**
 * @typedef {object} Ending
 * @property {string} status
 * @property {number} seconds
 * @property {boolean} [cached]
 * @property {boolean} [failedInQuarantine]
 * @property {number} [exitCode]
 * @property {number} [attempts]
 * @property {string} [note]
 * @property {number} [log]
 * @property {number} [shard]
 * @property {(Ending & {name: string})[]} [units]
 * @property {string[]} [failedCases]
 * @property {number} [failedCount]
 *
 * @typedef {{project: number, source: string, testOnly?: boolean}} Edge
 *
 * @typedef {object} Project
 * @property {string} name
 * @property {string} path
 * @property {string} type
 * @property {string} test
 * @property {string} [build]
 * @property {string} [problem]
 * @property {boolean} [quarantined]
 * @property {Edge[]} edges
 * @property {boolean} [selected]
 * @property {string} [reason]
 * @property {string} [change] The file that selected it.
 * @property {number} [step] The first step towards that file.
 * @property {Ending} [result]
 * @property {Ending} [built]
 *
 * @typedef {object} Step
 * @property {string} text
 * @property {number} [project] Whose the next step is.
 * @property {string} [unlisted] The same, for a project that is not on the page.
 * @property {boolean} [holds] The file is the project's own.
 * @property {number} [next]
 *
 * @typedef {object} FileGroup Changed files that reach the same projects in the same ways.
 * @property {[string, string[]][]} folders Each with its closing slash, and its files' names.
 * @property {number} count
 * @property {number[]} starts Nodes.
 * @property {number} selects How many projects.
 *
 * @typedef {[node: number, step?: number]} Arc
 * @typedef {{arcs?: Arc[], entry?: number, selects?: number[], inBase?: boolean}} SpreadNode
 * @typedef {{projects: number[], isBuild: boolean, start: number, end: number}} Span
 * @typedef {{start: string, end: string, leftOut: number, limit: number}} Log
 *
 * @typedef {object} Run
 * @property {boolean} passed
 * @property {string} headline
 * @property {string} tally
 * @property {number} seconds
 * @property {string[]} problems
 * @property {Step[]} steps
 * @property {{groups: FileGroup[], nodes: SpreadNode[]}} changes
 * @property {string[]} [advice] `merge` has none of these three, and has the last two.
 * @property {Span[]} [spans]
 * @property {Log[]} [logs]
 * @property {{index: number, seconds: number}[]} [shards]
 * @property {boolean} [lacksEdges]
 */

/** @type {{projects: Project[], run?: Run}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const projects = data.projects;
export const run = data.run;

/** @type {Edge[][]} */
export const dependents = projects.map(() => []);
projects.forEach((project, at) => {
  for (const edge of project.edges) dependents[edge.project].push({ ...edge, project: at });
});

/** The start, up to a slash, that most names have, as a Go repository's do. */
function commonStart() {
  const starts = projects.flatMap(({ name }) =>
    [...name.matchAll(/\//g)].map((slash) => name.slice(0, slash.index + 1)),
  );
  return [...grouped(starts, (start) => start)]
    .filter(
      ([start, same]) => start.length > 10 && same.length > Math.max(3, projects.length * 0.7),
    )
    .reduce((longest, [start]) => (start.length > longest.length ? start : longest), "");
}
const usualStart = commonStart();

/** @param {number} at */
export function shortNameOf(at) {
  const { name } = projects[at];
  return usualStart && name.startsWith(usualStart) ? `…/${name.slice(usualStart.length)}` : name;
}

const FAILURES = ["failed", "timeout", "blocked"];
// The most urgent first.
export const LABELS = [
  ...FAILURES,
  ...["quarantined", "cancelled", "flaky", "passed", "cached", "reused", "skipped"],
  ...["other-shard", "no-tests", "unaffected"],
];

/** @param {Ending} [ending] */
export function labelOf(ending) {
  if (!ending) return "";
  if (ending.failedInQuarantine) return "quarantined";
  return ending.cached && ending.status === "passed" ? "cached" : ending.status;
}

/** @param {Ending} [ending] */
export const urgencyOf = (ending) => LABELS.indexOf(labelOf(ending));

/** @param {Ending} [ending] */
export const isFailure = (ending) => FAILURES.includes(ending?.status ?? "");

/**
 * From the project to its changed file.
 * @param {number} at
 */
export function stepsOf(at) {
  const steps = [];
  for (let next = projects[at].step; run && next !== undefined; next = run.steps[next].next) {
    steps.push(run.steps[next]);
  }
  return steps;
}

/**
 * The project, and then each one on the way to its changed file.
 * @param {number} at
 */
export const pathOf = (at) => [at, ...stepsOf(at).flatMap((step) => step.project ?? [])];

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
