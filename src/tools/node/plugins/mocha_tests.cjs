// Loads Mocha's files, leaves tests out, and reports the rest, in a process that runs tests.
"use strict";

// Taken now, since tests replace the clock.
const { hrtime } = process;
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const modules = require("./mocha_modules.cjs");
const state = require("./process_state.cjs");

const HOOKS = ["_beforeAll", "_beforeEach", "_afterEach", "_afterAll"];

/**
 * @typedef {object} Unit
 * @property {string} name
 * @property {string} file Absolute.
 * @property {number} waiting Its tests that have not ended.
 * @property {string} verdict
 * @property {number} milliseconds
 */

/** @param {any} root */
const hookCount = (root) => HOOKS.reduce((sum, each) => sum + root[each].length, 0);

/** @param {string} file */
const setUpOf = (file) => `the hooks of ${job.nameOf(file)}`;

/**
 * @param {any} mocha
 * @param {boolean} isWorker There, a file's root hooks apply only to itself.
 * @param {() => Promise<unknown>} loadAll
 */
async function load(mocha, isWorker, loadAll) {
  if (job.isAlone) return loadAll();
  const root = mocha.suite;
  let [hooks, total] = [0, 0];
  // The interface's own listener comes first, and sets `describe` and `it` anew for each file.
  root.on("pre-require", (/** @type {unknown} */ _, /** @type {string} */ file) => {
    [hooks, total] = [hookCount(root), root.total()];
    state.forgetChanges();
    modules.beginFile(file);
  });
  root.on("post-require", (/** @type {unknown} */ _, /** @type {string} */ file) => {
    const context = modules.endFile(file);
    const hasSetSomething = state.reportChanges(job.nameOf(file));
    const setsUpAll = !isWorker && (hookCount(root) > hooks || root.total() === total);
    if (hasSetSomething || setsUpAll) marks.need(marks.SHARED, context);
    if (setsUpAll) job.reuseOnlyIfHeld(file);
  });
  try {
    await loadAll();
    await modules.watchNamespaces();
  } finally {
    modules.leave();
  }
}

/**
 * @param {any} suite
 * @param {(test: any) => boolean} isKept
 */
function prune(suite, isKept) {
  suite.tests = suite.tests.filter(isKept);
  for (const inner of suite.suites) prune(inner, isKept);
}

/**
 * @param {any} mocha
 * @param {(test: any) => string} nameOf
 */
function unitsIn({ suite, options }, nameOf) {
  /** @type {Map<string, Unit>} */
  const units = new Map();
  suite.eachTest((/** @type {any} */ test) => {
    const matches =
      !options.grep || test.fullTitle().search(options.grep) >= 0 !== !!options.invert;
    if (!test.file || !matches) return;
    const name = nameOf(test);
    const unit = { name, file: test.file, waiting: 0, verdict: "skipped", milliseconds: 0 };
    if (!units.has(name)) units.set(name, unit);
    /** @type {Unit} */ (units.get(name)).waiting++;
  });
  return units;
}

/**
 * Says for whom each hook and test reads, and what each file's tests leave behind.
 * @param {any} runner
 * @param {(test: any) => Unit | undefined} unitOf
 */
function attribute(runner, unitOf) {
  /** @type {Set<string>} Those of the file whose tests are running. */
  const contexts = new Set();
  let file = "";
  let ofTest = marks.SHARED;
  /** @param {string} next */
  const moveTo = (next) => {
    if (next === file) return;
    // Later tests may build on what it has left, and so on all that went into that.
    if (file && state.reportChanges(job.nameOf(file)))
      for (const context of contexts) marks.need(marks.SHARED, context);
    if (!file) state.forgetChanges();
    contexts.forEach(marks.done);
    contexts.clear();
    file = next;
  };
  /**
   * @param {string} context
   * @param {any} runnable
   */
  const enter = (context, runnable) => {
    if (context !== marks.SHARED) contexts.add(context);
    modules.enter(context, runnable.file);
  };
  runner.on("test", (/** @type {any} */ test) => {
    const unit = unitOf(test);
    moveTo(test.file ?? "");
    if (job.isByTest && ofTest !== marks.SHARED) marks.done(ofTest);
    enter((ofTest = unit ? `unit ${unit.name}` : marks.SHARED), test);
  });
  runner.on("hook", (/** @type {any} */ hook) => {
    const isForEach = /^"(before|after) each"/.test(hook.title);
    if (!isForEach) moveTo(hook.parent.root ? "" : (hook.file ?? ""));
    if (hook.parent.root || !hook.file) enter(marks.SHARED, hook);
    else enter(isForEach ? ofTest : setUpOf(hook.file), hook);
  });
  runner.on("hook end", (/** @type {any} */ hook) => {
    if (hook.parent.root && hook.title.startsWith('"before each"')) enter(ofTest, runner.test);
  });
  runner.prependListener("end", () => {
    moveTo("");
    modules.leave();
  });
}

/**
 * @param {any} runner
 * @param {Unit[]} units
 * @param {(test: any) => Unit | undefined} unitOf
 */
function reportResults(runner, units, unitOf) {
  let last = hrtime.bigint();
  runner.on("test end", (/** @type {any} */ test) => {
    const [unit, started] = [unitOf(test), last];
    last = hrtime.bigint();
    if (!unit) return;
    unit.waiting--;
    unit.milliseconds += Number(last - started) / 1e6;
    if (test.state === "passed" && unit.verdict === "skipped") unit.verdict = "passed";
  });
  runner.on("fail", (/** @type {any} */ failed) => {
    const blamed =
      failed.type === "test" ? [unitOf(failed)] : units.filter(({ file }) => file === failed.file);
    for (const unit of blamed) if (unit) unit.verdict = "failed";
  });
  runner.prependListener("end", () => {
    const over = units.filter((unit) => unit.waiting === 0 || unit.verdict === "failed");
    job.say(
      ...over.map(({ name, verdict, milliseconds }) => ({
        unit: name,
        case: "",
        is: verdict,
        seconds: milliseconds / 1000,
      })),
    );
  });
}

/**
 * @param {any} mocha
 * @param {boolean} isWorker It has one file, which the main process has found to be needed.
 * @param {() => any} start Gives the runner.
 */
function run(mocha, isWorker, start) {
  /** @param {any} test */
  const nameOf = (test) =>
    job.nameOf(test.file) + (job.isByTest && !isWorker ? `::${test.fullTitle()}` : "");
  const units = unitsIn(mocha, nameOf);
  /** @param {any} test */
  const unitOf = (test) => (test.file ? units.get(nameOf(test)) : undefined);
  if (isWorker && units.size === 0) job.report(mocha.files[0], "", "skipped", 0);
  const found = [...units.values()];
  const kept = isWorker ? found : job.narrow(found, ({ file, name }) => [file, "", name]);
  if (kept.length < found.length) {
    /** @type {Set<Unit | undefined>} */
    const wanted = new Set([...kept, undefined]);
    prune(mocha.suite, (test) => wanted.has(unitOf(test)));
    mocha.options.failZero = false;
  }
  // Where all reads are shared, this only shows that the unit has not been overlooked.
  for (const { name, file } of kept) {
    marks.need(`unit ${name}`, job.isAlone ? marks.SHARED : modules.contextOf(file));
    if (!job.isAlone) marks.need(`unit ${name}`, setUpOf(file));
  }
  const runner = start();
  if (!job.isAlone) attribute(runner, unitOf);
  reportResults(runner, kept, unitOf);
  return runner;
}

module.exports = { load, run };
