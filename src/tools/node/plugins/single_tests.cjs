// Tells the tests of one file apart, in the thread that runs them, where the unit is the test.
//
// A test stands apart, as a unit, if no code that it ran may leave anything in memory. All else is
// the file's own unit: set-up, the other tests, and all reads. That runs whenever the file is loaded,
// and counts for every test of the file.
"use strict";

const job = require("./job.cjs");
const marks = require("./marks.cjs");
const recorder = require("./recorder.cjs");

// Taken now, since tests replace the clock.
const clock = process.hrtime.bigint;
// The outline's first two bodies stand for code without probes.
const FIRST_BODY = 2;

/** @typedef {import("./code_loads.cjs").Script} Script */
/** @typedef {Map<Script, Set<number>>} Ran */
/**
 * @typedef {object} Outcome Of a test that stands apart.
 * @property {string} unit
 * @property {string} is A verdict, or `reused`.
 * @property {number} seconds
 * @property {string} after Stands for the tests before it that did not stand apart. May be empty.
 */

/** @param {Ran} ran To add to. */
function takeInto(ran) {
  for (const script of recorder.loadedScripts()) {
    const flags = script.ran;
    for (let at = flags.indexOf(1, FIRST_BODY); at >= 0; at = flags.indexOf(1, at + 1)) {
      ran.set(script, (ran.get(script) ?? new Set()).add(at));
      flags[at] = 0;
    }
  }
}

/** @type {(ran: Ran, kind: "keeps" | "appends") => boolean} */
const hasRunAny = (ran, kind) =>
  [...recorder.loadedScripts()].some((script) =>
    script.plan.state?.[kind].some((body) => body < 0 || ran.get(script)?.has(body)),
  );

/** @param {string} title */
const printable = (title) => marks.plain(title.replace(/[\p{Cc}\p{Cs}]/gu, " "));

class SingleTests {
  /** @type {Ran} */
  #shared = new Map();
  /** @type {Map<unknown, Outcome & { ran: Ran, started: bigint, isApart: boolean }>} */
  #tests = new Map();
  /** @type {Map<string, number>} By unit. */
  #namesakes = new Map();
  #after = "";
  #running = 0;
  #isTangled = false;

  /**
   * @param {string} file From the root.
   * @param {Record<string, string>} reused Each such unit, with the `after` that it passed with.
   */
  constructor(file, reused) {
    this.file = file;
    this.reused = reused;
  }

  /** Says that no test of the file can be shown to stand apart. */
  tangle() {
    this.#isTangled = true;
  }

  /**
   * Whether the test has to run. If so, `end` follows.
   * @param {unknown} test The runner's object for it.
   * @param {string} title
   */
  begin(test, title) {
    // Tests that overlap cannot be told apart, and a second try may build on the first.
    if (this.#running > 0 || this.#tests.has(test)) this.tangle();
    if (this.#isTangled) return true;
    const [unit, after] = [`${this.file}::${printable(title)}`, this.#after];
    this.#namesakes.set(unit, (this.#namesakes.get(unit) ?? 0) + 1);
    const isReused = this.reused[unit] === after && this.#namesakes.get(unit) === 1;
    const outcome = { unit, is: isReused ? "reused" : "", seconds: 0, after };
    this.#tests.set(test, { ...outcome, ran: new Map(), started: clock(), isApart: false });
    if (isReused) return false;
    takeInto(this.#shared);
    this.#running++;
    return true;
  }

  /**
   * @param {unknown} test
   * @param {string} verdict
   */
  end(test, verdict) {
    const known = this.#tests.get(test);
    if (!known || known.is) return;
    this.#running--;
    known.is = verdict;
    known.seconds = Number(clock() - known.started) / 1e9;
    takeInto(known.ran);
    known.isApart = !this.#mayLeaveState(known.ran);
    if (known.isApart) return;
    this.#share(known.ran);
    this.#after = marks.digestOf(this.#after + known.unit).slice(0, 16);
  }

  /** @param {Ran} ran */
  #mayLeaveState(ran) {
    /** @param {Script} script */
    const writes = (script) => {
      const { state, stackReaders } = script.plan;
      const [own, shared] = [ran.get(script), this.#shared.get(script)];
      return (
        !state ||
        state.writes.some(
          ([body, owner]) => body < 0 || (own?.has(body) && (owner < 0 || shared?.has(owner))),
        ) ||
        // The recorder says for the whole file who has seen line numbers.
        stackReaders.some((body) => own?.has(body))
      );
    };
    return hasRunAny(this.#shared, "keeps") || [...recorder.loadedScripts()].some(writes);
  }

  /** @param {Ran} ran */
  #share(ran) {
    for (const [script, bodies] of ran) {
      const shared = this.#shared.get(script) ?? new Set();
      for (const body of bodies) shared.add(body);
      this.#shared.set(script, shared);
    }
  }

  /**
   * Reports what the tests that stand apart ran, and leaves the rest for the recorder to report.
   * @param {string} context The one that the recorder reports for.
   * @returns {Outcome[]}
   */
  finish(context) {
    takeInto(this.#shared);
    // Only others' code can read a file back.
    const mayReadLog = hasRunAny(this.#shared, "keeps");
    const outcomes = [];
    const lines = [];
    for (const { ran, isApart, unit, is, seconds, after } of this.#tests.values()) {
      // Snapshots are numbered through all tests with one title.
      const isSure = isApart && !this.#isTangled && this.#namesakes.get(unit) === 1;
      if (isSure && !(mayReadLog && hasRunAny(ran, "appends"))) {
        marks.need(`unit ${unit}`, context);
        const byId = [...ran].flatMap(([{ ids }, bodies]) =>
          [...ids].map((id) => [id, [...bodies].join(" ")]),
        );
        lines.push({ context: marks.plain(`unit ${unit}`), ran: Object.fromEntries(byId) });
      } else if (is !== "reused") {
        this.#share(ran);
        continue;
      }
      outcomes.push({ unit, is, seconds, after });
    }
    for (const [script, bodies] of this.#shared) for (const at of bodies) script.ran[at] = 1;
    job.say(...lines);
    return outcomes;
  }
}

module.exports = { SingleTests };
