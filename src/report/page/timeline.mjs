// When each build and each invocation of tests ran.
import { labelOf, projects, urgencyOf } from "./data.mjs";
import { counted, duration, figure, fill, leadingTo, make, paged, part, visible } from "./dom.mjs";

const MOST_IN_ORDER = 20;

/** @param {import("./data.mjs").Span} span */
function describeSpan(span) {
  /** @param {number} at */
  const endingOf = (at) => (span.isBuild ? projects[at].built : projects[at].result);
  // A batch goes by its worst member.
  const project = span.projects.reduce((worst, at) =>
    urgencyOf(endingOf(at)) < urgencyOf(endingOf(worst)) ? at : worst,
  );
  const ending = endingOf(project);
  const others = span.projects.length > 1 ? ` and ${figure(span.projects.length - 1)} more` : "";
  const name = `${span.isBuild ? "build of " : ""}${projects[project].name}${others}`;
  const isCached = Boolean(ending?.cached);
  const time = isCached ? "cached" : duration(span.end - span.start);
  return { ...span, project, name, isCached, time, label: labelOf(ending) };
}

/** @typedef {ReturnType<typeof describeSpan>} Bar */

/**
 * As many lanes as commands ran at once.
 * @param {Bar[]} bars In the order of their starts.
 */
function lanesOf(bars) {
  /** @type {Bar[][]} */
  const lanes = [];
  for (const bar of bars) {
    const free = lanes.find((lane) => lane[lane.length - 1].end <= bar.start);
    if (!free?.push(bar)) lanes.push([bar]);
  }
  return lanes;
}

/**
 * @param {import("./dom.mjs").Child} name
 * @param {HTMLElement[]} bars
 * @param {string} note
 */
const laneWith = (name, bars, note) =>
  make(
    "div",
    "lane",
    make("span", "name", name),
    fill(make("span", "track"), bars),
    make("span", "faint", note),
  );

/** @param {import("./data.mjs").Run} run */
export function showShards({ shards = [], seconds }) {
  if (shards.length === 0) return;
  const lanes = paged(make("div", "card"), shards, MOST_IN_ORDER, (shard) => {
    const own = projects.flatMap(({ result }) => (result?.shard === shard.index ? result : []));
    own.sort((left, right) => urgencyOf(left) - urgencyOf(right));
    const bar = make("span", `bar ${labelOf(own[0])}`);
    bar.style.width = `${(100 * shard.seconds) / Math.max(seconds, 0.001)}%`;
    const name = `Shard ${shard.index}: ${counted(own.length, "project")}`;
    return laneWith(name, [bar], duration(shard.seconds));
  });
  fill(part("timeline"), [lanes]).hidden = false;
}

/** @param {import("./data.mjs").Run} run */
export function showTimeline({ spans = [], seconds }) {
  if (spans.length === 0) return;
  const total = Math.max(seconds, 0.001);
  /** @param {Bar} bar */
  const draw = (bar) => {
    const kind = bar.isCached ? "replayed" : bar.isBuild ? "build" : "";
    const element = leadingTo(make("span", `bar ${bar.label} ${kind}`), bar.project);
    element.title = visible(`${bar.name}: ${bar.label}, ${bar.time}`);
    element.style.left = `${(100 * bar.start) / total}%`;
    if (!bar.isCached) element.style.width = `${(100 * (bar.end - bar.start)) / total}%`;
    return element;
  };
  /**
   * @param {import("./dom.mjs").Child} name
   * @param {Bar[]} bars
   * @param {string} note
   */
  const lane = (name, bars, note) => laneWith(name, bars.map(draw), note);
  /** @param {Bar} bar */
  const ownLane = (bar) =>
    lane(leadingTo(make("button", "link", bar.name), bar.project), [bar], bar.time);

  const all = spans.map(describeSpan);
  const ticks = [0, total / 2, total].map((time) => make("span", "", time ? duration(time) : "0"));
  const axis = make("div", "lane faint", make("span"), make("span", "axis", ...ticks));
  const planning = make("span", "bar planning");
  planning.style.width = `${(100 * spans[0].start) / total}%`;
  const card = make(
    "div",
    "card",
    axis,
    laneWith("Planning", [planning], duration(spans[0].start)),
  );
  if (all.length <= MOST_IN_ORDER) {
    fill(card, all.map(ownLane));
  } else {
    const ran = all.filter((bar) => !bar.isCached);
    const cached = all.filter((bar) => bar.isCached);
    const longest = [...ran].sort((a, b) => b.end - b.start - (a.end - a.start));
    fill(card, [
      cached.length > 0 && lane("Cached", cached, figure(cached.length)),
      ...lanesOf(ran).map((bars, at) => lane(`Job ${at + 1}`, bars, counted(bars.length, "run"))),
      ran.length > 0 && make("h4", "", "Longest first"),
      paged(make("div"), longest, 10, ownLane),
    ]);
  }
  const legend = "Tall: a failure. Striped: a build. Diamond: a result from the cache.";
  fill(part("timeline"), [fill(card, [make("p", "faint", legend)])]).hidden = false;
}
