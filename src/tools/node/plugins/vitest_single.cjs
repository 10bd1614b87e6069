// Follows the tests of one of Vitest's files, and leaves out those that are reused.
"use strict";

/** @param {any} task */
const titleOf = (task) => {
  const titles = [];
  for (let each = task; each && !each.filepath; each = each.suite) titles.unshift(each.name);
  return titles.join(" > ");
};

/**
 * Vitest's runner notes each task there as it comes to it, and the suite when a test is over.
 * @param {any} state The worker's.
 * @param {import("./single_tests.cjs").SingleTests} tests
 */
function follow(state, tests) {
  let { current } = state;
  const { filepath } = state;
  /** @type {any} */
  let running;
  /** @param {any} task */
  const set = (task) => {
    const verdict = { pass: "passed", fail: "failed" }[String(running?.result?.state)];
    // A test that skips itself is not followed by such a note, so hooks may have run since.
    if ((running && !verdict) || task?.concurrent) tests.tangle();
    if (running) tests.end(running, verdict ?? "skipped");
    current = task;
    running = task?.type === "test" && task.file?.filepath === filepath ? task : undefined;
    if (!running || tests.begin(task, titleOf(task))) return;
    running = undefined;
    Object.assign(task, { mode: "skip", result: { state: "skip" } });
  };
  Object.defineProperty(state, "current", { get: () => current, set, configurable: true });
}

module.exports = { follow };
