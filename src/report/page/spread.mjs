// Which changed files reach which projects. Each answer is one walk, made when it is asked for.
import { run } from "./data.mjs";

/**
 * @typedef {import("./data.mjs").Arc} Arc
 * @typedef {import("./data.mjs").Step} Step
 * @typedef {import("./data.mjs").FileGroup & {files: string[]}} Group
 *
 * @typedef {object} Path
 * @property {Group} group
 * @property {number} project
 * @property {boolean} inBase Only the base's graph has it.
 * @property {() => Step[]} steps From the project to the file.
 */

const spreadNodes = run?.changes.nodes ?? [];
const allSteps = run?.steps ?? [];

/** @type {Group[]} */
export const fileGroups = (run?.changes.groups ?? []).map((group) => ({
  ...group,
  files: group.folders.flatMap(([folder, names]) => names.map((name) => folder + name)),
}));

/** False where the selection was not made from these changes, or not in this run. */
export const hasPaths = spreadNodes.length > 0;

/** @type {Arc[][]} */
const backArcs = spreadNodes.map(() => []);
spreadNodes.forEach(({ arcs = [] }, at) => {
  for (const [to, step] of arcs) backArcs[to].push([at, step]);
});

/**
 * The nodes that are reached, each with the arc back: today's first, and the nearest first.
 * @param {number[]} starts
 * @param {(node: number) => Arc[]} arcsOf
 */
function walk(starts, arcsOf) {
  /** @type {Map<number, Arc | undefined>} */
  const reached = new Map();
  for (const inBase of [false, true]) {
    const queue = starts.filter((node) => Boolean(spreadNodes[node].inBase) === inBase);
    for (const node of queue) reached.set(node, undefined);
    for (const node of queue) {
      for (const [next, step] of arcsOf(node)) {
        if (reached.has(next)) continue;
        reached.set(next, [node, step]);
        queue.push(next);
      }
    }
  }
  return reached;
}

/**
 * The steps from a node back to the start of its walk, and that start.
 * @param {ReturnType<typeof walk>} reached
 * @param {number} node
 */
function retrace(reached, node) {
  const steps = [];
  for (let arc = reached.get(node); arc; arc = reached.get(node)) {
    if (arc[1] !== undefined) steps.push(allSteps[arc[1]]);
    node = arc[0];
  }
  return { steps, start: node };
}

/** @param {number} node */
function entryOf(node) {
  const { entry } = spreadNodes[node];
  return entry === undefined ? [] : [allSteps[entry]];
}

/**
 * The shortest path to each project that the files select.
 * @param {Group} group
 */
export function pathsFrom(group) {
  const reached = walk(group.starts, (node) => spreadNodes[node].arcs ?? []);
  /** @type {Map<number, Path>} */
  const paths = new Map();
  for (const node of reached.keys()) {
    const { selects = [], inBase = false } = spreadNodes[node];
    const steps = () => {
      const back = retrace(reached, node);
      return [...back.steps, ...entryOf(back.start)];
    };
    for (const project of selects) {
      if (!paths.has(project)) paths.set(project, { group, project, inBase, steps });
    }
  }
  return [...paths.values()];
}

/**
 * The shortest path from each group of files that selects the project, the nearest first.
 * @param {number} project
 * @returns {Path[]}
 */
export function pathsTo(project) {
  const ends = spreadNodes.flatMap(({ selects }, node) => (selects?.includes(project) ? node : []));
  const reached = walk(ends, (node) => backArcs[node]);
  const order = [...reached.keys()];
  const ranks = new Map(order.map((node, rank) => [node, rank]));
  return fileGroups
    .map((group) => ({
      group,
      rank: group.starts.reduce((best, node) => Math.min(best, ranks.get(node) ?? best), Infinity),
    }))
    .filter(({ rank }) => rank < Infinity)
    .sort((left, right) => left.rank - right.rank)
    .map(({ group, rank }) => ({
      group,
      project,
      inBase: Boolean(spreadNodes[order[rank]].inBase),
      steps: () => [...retrace(reached, order[rank]).steps.reverse(), ...entryOf(order[rank])],
    }));
}
