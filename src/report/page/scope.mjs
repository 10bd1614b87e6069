// Which projects and arrows a drawing has. Neither grows with the repository.
import { dependents, grouped, isFailure, pathOf, projects, run, urgencyOf } from "./data.mjs";
import { counted, figure } from "./dom.mjs";

/**
 * @typedef {number | string} Key A project, or a changed file.
 *
 * @typedef {object} Arrow It points as a change travels.
 * @property {Key} from
 * @property {Key} to
 * @property {boolean} [testOnly]
 * @property {boolean} [onPath]
 * @property {boolean} [isBackward] It closes a cycle.
 *
 * @typedef {{keys: Key[], arrows: Arrow[], caption: string}} Scope
 */

const MOST_DRAWN = 40;
const MOST_NEAR_A_CHANGE = 18;
const MOST_WITH_TEST_ARROWS = 30;
const MOST_NEIGHBOURS = 12;

/** @type {number[]} How many projects a change to each can reach. */
const reaches = [];

/** @param {number} at */
function reachOf(at) {
  // Each walk is linear, so a very large graph goes by direct dependents.
  if (projects.length > 2000) return dependents[at].length;
  if (reaches[at] !== undefined) return reaches[at];
  const seen = new Uint8Array(projects.length);
  const reached = [at];
  seen[at] = 1;
  for (const each of reached) {
    for (const { project } of dependents[each]) {
      if (!seen[project]) reached.push(project);
      seen[project] = 1;
    }
  }
  return (reaches[at] = reached.length);
}

/**
 * The arrows from a changed file along a path, as far as both ends are drawn.
 * @param {number} at
 * @param {Set<Key>} drawn
 * @returns {Arrow[]}
 */
function arrowsAlong(at, drawn) {
  const change = projects[at].change;
  if (change === undefined) return [];
  const path = [...pathOf(at), change];
  const arrows = [];
  for (let next = 1; next < path.length; next++) {
    if (next < path.length - 1 && !drawn.has(path[next])) break;
    arrows.push({ from: path[next], to: path[next - 1], onPath: true });
  }
  return arrows;
}

/**
 * @param {Set<number>} drawn
 * @returns {Arrow[]}
 */
function arrowsAmong(drawn) {
  return [...drawn].flatMap((to) =>
    projects[to].edges
      .filter((edge) => edge.project !== to && drawn.has(edge.project))
      .map((edge) => ({ from: edge.project, to, testOnly: edge.testOnly })),
  );
}

/**
 * One for each pair of ends: a path's first, a test's last, and else those that lead from what is
 * much used to what is little used.
 * @param {Arrow[]} arrows
 */
function distinct(arrows) {
  /** @param {Arrow} arrow */
  const rank = (arrow) => (arrow.onPath ? 0 : arrow.testOnly ? 2 : 1);
  /** @param {Key} key */
  const use = (key) => (typeof key === "number" ? dependents[key].length : 0);
  /** @param {Arrow} arrow */
  const slope = (arrow) => use(arrow.to) - use(arrow.from);
  arrows.sort((left, right) => rank(left) - rank(right) || slope(left) - slope(right));
  const pairs = grouped(arrows, (arrow) => JSON.stringify([arrow.from, arrow.to]));
  return [...pairs.values()].map((same) => ({
    ...same[0],
    testOnly: same.some((each) => each.testOnly) && !same.some((each) => rank(each) === 1),
  }));
}

/**
 * Marks the last arrow of each cycle.
 * @param {Arrow[]} arrows
 * @returns {Arrow[]}
 */
function oriented(arrows) {
  /** @type {Map<Key, Key[]>} */
  const later = new Map();
  return arrows.map((arrow) => {
    const reached = new Set([arrow.to]);
    for (const key of reached) for (const next of later.get(key) ?? []) reached.add(next);
    const isBackward = reached.has(arrow.from);
    if (!isBackward) later.set(arrow.from, [...(later.get(arrow.from) ?? []), arrow.to]);
    return { ...arrow, isBackward };
  });
}

/**
 * Leaves out the arrows of tests where there are many, unless a project would be left with none.
 * @param {Arrow[]} arrows
 */
function withFewerOfTests(arrows) {
  if (arrows.length <= MOST_WITH_TEST_ARROWS) return arrows;
  const firm = arrows.filter((arrow) => arrow.onPath || !arrow.testOnly);
  const joined = new Set(firm.flatMap((arrow) => [arrow.from, arrow.to]));
  return arrows.filter((arrow) => arrow.onPath || !arrow.testOnly || !joined.has(arrow.to));
}

/**
 * Leaves out each arrow for which there is a longer way.
 * @param {Arrow[]} arrows
 */
function withoutShortcuts(arrows) {
  const kept = new Set(arrows);
  const leaving = grouped(arrows, (arrow) => arrow.from);
  for (const arrow of [...arrows].reverse()) {
    if (arrow.onPath) continue;
    const reached = new Set([arrow.from]);
    for (const key of reached) {
      for (const other of leaving.get(key) ?? []) {
        // What only tests use passes no further.
        const passes = !other.testOnly || (arrow.testOnly && other.to === arrow.to);
        // A way around a cycle would hide the order of the layers.
        if (other.isBackward && !arrow.isBackward) continue;
        if (other !== arrow && kept.has(other) && passes) reached.add(other.to);
      }
    }
    if (reached.has(arrow.to)) kept.delete(arrow);
  }
  return [...kept];
}

/**
 * @param {Set<number>} drawn
 * @param {Arrow[]} arrows
 * @param {string} caption
 * @returns {Scope}
 */
const scopeOf = (drawn, arrows, caption) => ({
  keys: [...new Set([...arrows.map((arrow) => arrow.from), ...drawn])],
  arrows,
  caption,
});

/**
 * @param {number[]} listed
 * @returns {Scope}
 */
export function overviewOf(listed) {
  const ranked = listed.map((at) => ({
    at,
    urgency: isFailure(projects[at].result) ? 0 : projects[at].selected ? 1 : 2,
    rank: projects[at].selected ? pathOf(at).length : -reachOf(at),
  }));
  ranked.sort((left, right) => left.urgency - right.urgency || left.rank - right.rank);
  /** @type {Set<number>} */
  const drawn = new Set();
  const fits = listed.length <= MOST_DRAWN;
  if (fits) for (const at of listed) drawn.add(at);
  for (const { at, urgency } of ranked) {
    const isFiller = !fits && urgency > 0 && projects[at].change !== undefined;
    if (drawn.size >= (isFiller ? MOST_NEAR_A_CHANGE : MOST_DRAWN)) break;
    for (const each of pathOf(at)) if (drawn.size < MOST_DRAWN) drawn.add(each);
  }
  const paths = [...drawn].flatMap((at) => arrowsAlong(at, drawn));
  const arePathsEnough = !fits && paths.length > 0;
  const all = distinct(arePathsEnough ? paths : [...paths, ...arrowsAmong(drawn)]);
  const arrows = withoutShortcuts(oriented(withFewerOfTests(all)));
  const which = run && paths.length > 0 ? "failures, then the nearest to a change" : "";
  const caption = [
    fits
      ? `${counted(drawn.size, "project")}.`
      : `${drawn.size} of ${figure(listed.length)} projects: ${which || (run ? "failures first" : "the most depended on")}.`,
    arePathsEnough && "Only their paths are drawn.",
    arrows.length < all.length &&
      `Not drawn: ${counted(all.length - arrows.length, "arrow")} that others imply or only tests need.`,
    drawn.size > 0 && "Choose one to see its neighbours.",
  ];
  return scopeOf(drawn, arrows, caption.filter(Boolean).join(" "));
}

/**
 * A project with its path from a change, its dependencies and its dependents.
 * @param {number} at
 * @returns {Scope}
 */
export function neighbourhoodOf(at) {
  const path = pathOf(at);
  const drawn = new Set(path.slice(0, MOST_DRAWN));
  const sides = [projects[at].edges, dependents[at]].map((edges) =>
    [...new Set(edges.map((edge) => edge.project))].sort(
      (left, right) => urgencyOf(projects[left].result) - urgencyOf(projects[right].result),
    ),
  );
  const onPath = arrowsAlong(at, drawn);
  for (const side of sides) for (const each of side.slice(0, MOST_NEIGHBOURS)) drawn.add(each);
  const own = arrowsAmong(drawn).filter((arrow) => arrow.from === at || arrow.to === at);
  const left = new Set([...path, ...sides.flat()]).size - drawn.size;
  const caption =
    `${projects[at].name} and its neighbours.` +
    (left > 0 ? ` ${figure(left)} more are listed below.` : "");
  return scopeOf(drawn, oriented(distinct([...onPath, ...own])), caption);
}
