// A layered drawing, from left to right.
import { grouped } from "./data.mjs";

/**
 * @typedef {import("./scope.mjs").Key} Key
 * @typedef {import("./scope.mjs").Arrow} Arrow
 *
 * @typedef {object} Box
 * @property {Key} [key] None where a long arrow only crosses the column.
 * @property {number} column
 * @property {number} x
 * @property {number} y Of its middle.
 * @property {number} width
 * @property {number} height With the space around it.
 * @property {Box[]} before
 * @property {Box[]} after
 *
 * @typedef {{arrow: Arrow, boxes: Box[]}} Route
 */

const ROW_HEIGHT = 34;
const LANE_HEIGHT = 9;
const COLUMN_GAP = 38;
const MARGIN = 12;
const SWEEPS = 4;

/**
 * @param {Key | undefined} key
 * @param {number} column
 * @param {number} width
 * @returns {Box}
 */
function newBox(key, column, width) {
  const height = key === undefined ? LANE_HEIGHT : ROW_HEIGHT;
  return { key, column, x: 0, y: 0, width, height, before: [], after: [] };
}

/**
 * Gives each box its column.
 * @param {Map<Key, Box>} boxes
 * @param {Arrow[]} arrows
 * @returns {Route[]}
 */
function assignColumns(boxes, arrows) {
  /** @type {Map<Box, Box[]>} */
  const later = new Map([...boxes.values()].map((box) => [box, []]));
  const routes = arrows.map((arrow) => {
    const ends = [arrow.from, arrow.to].map((key) => /** @type {Box} */ (boxes.get(key)));
    if (arrow.isBackward) ends.reverse();
    later.get(ends[0])?.push(ends[1]);
    return { arrow, boxes: ends };
  });
  for (let round = 0; round < boxes.size; round++) {
    for (const { boxes: ends } of routes) {
      ends[1].column = Math.max(ends[1].column, ends[0].column + 1);
    }
  }
  // What depends on nothing stands just before its first dependent.
  for (const [box, next] of later) {
    if (box.column === 0 && next.length > 0) {
      box.column = Math.min(...next.map((each) => each.column)) - 1;
    }
  }
  return routes;
}

/**
 * Reserves a lane in each column that an arrow crosses. Arrows from one box share theirs.
 * @param {Route[]} routes
 */
function addLanes(routes) {
  /** @type {Map<Box, Box>} */
  const laneAfter = new Map();
  for (const route of routes) {
    const [first, last] = route.boxes;
    route.boxes = [first];
    for (let box = first; box !== last;) {
      let next = last;
      if (box.column + 1 < last.column) {
        next = laneAfter.get(box) ?? newBox(undefined, box.column + 1, 0);
        laneAfter.set(box, next);
      }
      box.after.push(next);
      next.before.push(box);
      route.boxes.push(next);
      box = next;
    }
  }
  return [...laneAfter.values()];
}

/**
 * Orders and stacks a column, each box as near to its neighbours' mean height as it can be.
 * @param {Box[]} column
 * @param {"before" | "after"} side
 */
function settle(column, side) {
  for (const box of column) {
    const others = box[side];
    if (others.length > 0) box.y = others.reduce((sum, each) => sum + each.y, 0) / others.length;
  }
  column.sort((upper, lower) => upper.y - lower.y);
  const drift = column.reduce((sum, box) => sum + box.y, 0) / column.length;
  let y = -column.reduce((sum, box) => sum + box.height, 0) / 2 + drift / 2;
  for (const box of column) {
    box.y = y + box.height / 2;
    y += box.height;
  }
}

/**
 * @param {import("./scope.mjs").Scope} scope
 * @param {(key: Key) => number} widthOf
 * @param {number} room The width that is seen without scrolling.
 */
export function layOut(scope, widthOf, room) {
  const boxes = new Map(scope.keys.map((key) => [key, newBox(key, 0, widthOf(key))]));
  const routes = assignColumns(boxes, scope.arrows);
  const all = [...addLanes(routes), ...boxes.values()];
  const joined = all.filter((box) => box.before.length + box.after.length > 0);
  const columns = [...grouped(joined, (box) => box.column).values()];
  columns.sort((left, right) => left[0].column - right[0].column);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of [...columns].reverse()) settle(column, "after");
    for (const column of columns) settle(column, "before");
  }
  const top = Math.min(...joined.map((box) => box.y - box.height / 2));
  let x = MARGIN;
  for (const column of columns) {
    const width = Math.max(...column.map((box) => box.width));
    for (const box of column) Object.assign(box, { x, y: box.y - top + MARGIN, width });
    x += width + COLUMN_GAP;
  }
  // Those without arrows flow in rows below.
  let y = Math.max(MARGIN, ...joined.map((box) => box.y + box.height / 2 + MARGIN));
  x = MARGIN;
  for (const box of all.filter((each) => !joined.includes(each))) {
    if (x > MARGIN && x + box.width + MARGIN > room) [x, y] = [MARGIN, y + ROW_HEIGHT];
    Object.assign(box, { x, y: y + ROW_HEIGHT / 2 });
    x += box.width + MARGIN;
  }
  return {
    boxes: [...boxes.values()].sort((left, right) => left.x - right.x || left.y - right.y),
    routes,
    width: Math.max(0, ...all.map((box) => box.x + box.width + MARGIN)),
    height: Math.max(0, ...all.map((box) => box.y + box.height / 2 + MARGIN)),
  };
}
