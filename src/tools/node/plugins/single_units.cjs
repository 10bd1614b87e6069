// Narrows and reports files whose tests are told apart. single_tests.cjs has the rule.
"use strict";

// Taken now, since tests replace them with fakes.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");
const { parse, stringify } = JSON;
const attachments = require("./attachments.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");

/** @typedef {import("./single_tests.cjs").SingleTests} SingleTests */

// A share of the files, or some that were asked for, is run by file.
const isOn = job.isByTest && job.wantsCode && !job.isPartial;

/** @type {(kind: "reused" | "outcomes", file: string) => string} */
const pathOf = (kind, file) => `${job.folder}/${kind}-${marks.digestOf(file).slice(0, 32)}.json`;

/**
 * Whoever reads a file depends on its writer.
 * @type {(path: string, value: unknown) => void}
 */
const handOver = (path, value) =>
  marks.whileWorkingFor(marks.SHARED, () => writeFileSync(path, stringify(value)));

/** @param {string} file From the root. */
function offer(file) {
  /** @param {string} unit */
  const afterOf = (unit) => attachments.partsOf(unit)[0] ?? "";
  const reused = job.reusedTestsIn(file).map((unit) => [unit, afterOf(unit)]);
  handOver(pathOf("reused", file), Object.fromEntries(reused));
}

/**
 * As `job.narrow`. A file that several projects run stays one unit.
 * @template Case
 * @param {Case[]} cases
 * @param {(each: Case) => [file: string, part: string, unit?: string]} identify
 * @param {(each: Case) => boolean} [fits] Whether its tests can be told apart.
 */
function narrow(cases, identify, fits = () => true) {
  const kept = job.narrow(cases, identify);
  if (!isOn) return kept;
  /** @type {Map<string, Case[]>} */
  const byFile = new Map();
  for (const each of cases) {
    const file = job.nameOf(identify(each)[0]);
    byFile.set(file, [...(byFile.get(file) ?? []), each]);
  }
  for (const [file, all] of byFile) {
    if (job.isReused(file) && !all.some((each) => kept.includes(each)))
      job.say({ reused_file: file });
    else if (all.length === 1 && !file.includes("::") && fits(all[0])) offer(file);
  }
  return kept;
}

/**
 * In the thread that runs a file. Undefined if its tests are not to be told apart.
 * @param {string} file From the root.
 */
function testsOf(file) {
  if (!isOn || !existsSync(pathOf("reused", file))) return undefined;
  const reused = parse(readFileSync(pathOf("reused", file), "utf8"));
  return new (require("./single_tests.cjs").SingleTests)(file, reused);
}

/**
 * In that thread, before the recorder reports.
 * @param {SingleTests | undefined} tests
 * @param {string} context The one that the recorder reports for.
 */
function finish(tests, context) {
  if (tests) handOver(pathOf("outcomes", tests.file), tests.finish(context));
}

/**
 * As `job.report`, with the file's tests that stand apart.
 * @param {string} path
 * @param {string} part
 * @param {string} verdict The file's.
 * @param {number} milliseconds
 * @param {string} [whole] The unit, if it is not named after the file.
 */
function report(path, part, verdict, milliseconds, whole) {
  const file = job.nameOf(path);
  const isTold = isOn && verdict !== "cancelled" && existsSync(pathOf("outcomes", file));
  /** @type {import("./single_tests.cjs").Outcome[]} */
  const outcomes = isTold ? parse(readFileSync(pathOf("outcomes", file), "utf8")) : [];
  const hasFailed = verdict === "failed";
  let rest = milliseconds || 0;
  const lines = outcomes.map(({ unit, is, seconds, after }) => {
    rest -= seconds * 1000;
    if (is === "reused") return { unit, file, is };
    if (after && !hasFailed) attachments.attach(unit, after);
    // Any test may be to blame for the file's failure, as by a promise that it has left rejected. No
    // mark names this context, so no pass is kept.
    if (hasFailed) return { unit, file, is, seconds, code: true, context: "a file that failed" };
    // The runner has forgiven any failure, as of a test that is still to do.
    const forgiven = is === "failed" ? "skipped" : is;
    return { unit, file, is: forgiven, seconds, code: true, context: marks.plain(`unit ${unit}`) };
  });
  if (lines.length > 0) job.say(...lines);
  job.report(path, part, verdict, Math.max(rest, 0), whole);
}

module.exports = { finish, narrow, report, testsOf };
