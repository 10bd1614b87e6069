// How a build or a project's tests ended: facts, failed tests and output.
import { run } from "./data.mjs";
import { counted, duration, figure, make, paged } from "./dom.mjs";

/** @param {import("./data.mjs").Ending} ending */
export function factsOf(ending) {
  const facts = [
    ending.failedInQuarantine && `${ending.status} in quarantine, which does not fail the run`,
    ending.cached && ending.status !== "passed" && "cached",
    ending.exitCode !== undefined && `exit ${ending.exitCode}`,
    ending.attempts && counted(ending.attempts, "attempt"),
    ending.seconds > 0 && duration(ending.seconds),
    ending.shard && `shard ${ending.shard}`,
    ending.note,
  ];
  return facts.filter(Boolean).join(" · ");
}

/** @param {import("./data.mjs").Ending[]} endings */
export function failedTestsOf(endings) {
  const names = endings.flatMap((ending) => {
    const cases = ending.failedCases ?? [];
    const others = (ending.failedCount ?? 0) - cases.length;
    if (others > 0) return [...cases, `and ${figure(others)} more`];
    if (cases.length > 0) return cases;
    return (ending.units ?? []).flatMap((unit) => (unit.status === "failed" ? unit.name : []));
  });
  return names.length > 0 && paged(make("ul", "cases"), names, 8, (name) => make("li", "", name));
}

/** @param {import("./data.mjs").Ending} ending */
export function logOf(ending) {
  const log = ending.log === undefined ? undefined : run?.logs?.[ending.log];
  const isInShard = ending.shard && ["failed", "timeout"].includes(ending.status);
  if (!log)
    return isInShard
      ? make("p", "faint", `Its log is in the output of shard ${ending.shard}.`)
      : undefined;
  if (!log.start && !log.leftOut) return make("p", "faint", "No output.");
  const gap =
    `${counted(log.leftOut, "byte")} left out. ` +
    `The page keeps up to ${figure(Math.floor(log.limit / 1024))} KiB of this log.`;
  /** @param {string} text */
  const lines = (text) => text.replace(/\r+\n?/g, "\n");
  const element = make(
    "pre",
    "log",
    lines(log.start),
    log.leftOut > 0 && make("span", "gap", gap),
    lines(log.end),
  );
  element.tabIndex = 0;
  // Runners sum up at the end.
  requestAnimationFrame(() => (element.scrollTop = element.scrollHeight));
  return element;
}
