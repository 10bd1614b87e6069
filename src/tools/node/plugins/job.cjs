// The job and its journal, as docs/adapters.md describes them.
"use strict";

// Taken now, since tests replace them with fakes.
const { closeSync, mkdirSync, openSync, readFileSync, writeSync } = require("node:fs");
const { dirname, relative } = require("node:path");
const { stringify } = JSON;
const { digestOf } = require("./marks.cjs");

const FOLDER = dirname(__dirname);

/**
 * @type {{
 *   root: string, reused: string[], only: string[], listed: string[],
 *   share?: { index: number, count: number, owners: Record<string, number> },
 * }}
 */
const job = JSON.parse(readFileSync(`${FOLDER}/job.json`, "utf8"));
const reused = new Set(job.reused);
const only = new Set(job.only);

/** @param {...object} lines */
function say(...lines) {
  const journal = openSync(`${FOLDER}/journal`, "a");
  // One write, since workers share the file.
  writeSync(journal, lines.map((line) => `${stringify(line)}\n`).join(""));
  closeSync(journal);
}

/** @param {string} file */
const nameOf = (file) => relative(job.root, file);

/** @param {string} name */
function skipReasonOf(name) {
  if (reused.has(name)) return "reused";
  if (only.size > 0 && !only.has(name)) return "unaffected";
  if (!job.share) return "";
  const drawn = (parseInt(digestOf(name).slice(0, 6), 16) % job.share.count) + 1;
  const owner = Object.hasOwn(job.share.owners, name) ? job.share.owners[name] : drawn;
  return owner === job.share.index ? "" : "other-shard";
}

/**
 * For a folder that changes every test by being there.
 * @param {string} folder
 */
function reuseOnlyIfListed(folder) {
  if (folder.startsWith(`${job.root}/`) && !job.listed.includes(nameOf(folder))) reused.clear();
}

/**
 * Whether this run is to be narrowed and recorded.
 * @param {string} runner
 * @param {string} unsupported Why it cannot be, if there is a reason.
 */
function take(runner, unsupported) {
  if (process.env.NODE_V8_COVERAGE || process.env.NYC_CONFIG) unsupported ||= "coverage is on";
  try {
    mkdirSync(`${FOLDER}/claimed`);
    say({ runner });
  } catch {
    unsupported = "its command starts more than one test run";
  }
  if (unsupported) say({ declined: unsupported });
  return !unsupported;
}

/**
 * Reports each case as found or left out, and gives those that have to run.
 * @template Case
 * @param {Case[]} cases
 * @param {(each: Case) => [file: string, part: string]} identify
 */
function narrow(cases, identify) {
  const lines = cases.map(identify).map(([file, part]) => {
    const unit = nameOf(file);
    return { unit, file: unit, case: part, is: skipReasonOf(unit) || "found" };
  });
  say(...lines);
  return cases.filter((_, at) => lines[at].is === "found");
}

/**
 * @param {string} file
 * @param {string} part
 * @param {string} verdict
 * @param {number} milliseconds
 */
function report(file, part, verdict, milliseconds) {
  say({ unit: nameOf(file), case: part, is: verdict, seconds: (milliseconds || 0) / 1000 });
}

/**
 * @param {string} runner
 * @param {string} version
 * @param {number[]} majors
 */
function unknownVersion(runner, version, majors) {
  if (majors.includes(parseInt(version, 10))) return "";
  return `${runner} ${version} is a version that testwake does not know`;
}

/** @param {Record<string, unknown>} reasons Each reason, and whether it holds. */
const firstThatHolds = (reasons) => Object.keys(reasons).find((each) => reasons[each]) ?? "";

function hideFromTests() {
  delete process.env.TESTWAKE_UNITS;
  for (const [name, separator] of [
    ["PATH", ":"],
    ["PYTHONPATH", ":"],
    ["NODE_OPTIONS", " "],
  ]) {
    const parts = process.env[name]?.split(separator) ?? [];
    const kept = parts.filter((part) => !part.includes(FOLDER));
    if (kept.length === 0) delete process.env[name];
    else process.env[name] = kept.join(separator);
  }
}

module.exports = {
  root: job.root,
  skipReasonOf,
  firstThatHolds,
  hideFromTests,
  nameOf,
  narrow,
  report,
  reuseOnlyIfListed,
  say,
  take,
  unknownVersion,
};
