// The job and its journal, as docs/development/adapters.md describes them.
"use strict";

// Taken now, since tests replace them with fakes.
const { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeSync } = require("node:fs");
const { dirname, relative } = require("node:path");
const { stringify } = JSON;
const { digestOf, judge: askToJudge, plain } = require("./marks.cjs");

const FOLDER = dirname(dirname(__dirname));

/**
 * @type {{
 *   root: string, reused: string[], reused_files: string[], only: string[], listed: string[],
 *   unit: string, held: string[], alone: boolean,
 *   attachments: Record<string, string>, batch: string[], filtered: boolean,
 *   code?: boolean, memory?: string, undecided?: string[],
 *   outline?: { file?: string, built?: string, variant: string }[],
 *   share?: { index: number, count: number, owners: Record<string, number> },
 * }}
 */
const job = JSON.parse(readFileSync(`${FOLDER}/job.json`, "utf8"));
const reused = new Set(job.reused);
const reusedFiles = new Set(job.reused_files);
const isByTest = job.unit === "test";
const only = new Set(job.only);
// Some units are for other shards, or were not asked for.
const isPartial = only.size > 0 || Boolean(job.share);

/** @param {...object} lines */
function say(...lines) {
  const journal = openSync(`${FOLDER}/journal`, "a");
  // One write, since workers share the file.
  writeSync(journal, lines.map((line) => `${stringify(line)}\n`).join(""));
  closeSync(journal);
}

/** @param {string} file */
const nameOf = (file) => relative(job.root, file);

/**
 * @param {string} name
 * @param {string} [file] If the unit is not named after it.
 */
function skipReasonOf(name, file = name) {
  if (isReused(name)) return "reused";
  if (only.size > 0 && !only.has(file)) return "unaffected";
  if (!job.share) return "";
  const drawn = (parseInt(digestOf(file).slice(0, 6), 16) % job.share.count) + 1;
  const owner = Object.hasOwn(job.share.owners, file) ? job.share.owners[file] : drawn;
  return owner === job.share.index ? "" : "other-shard";
}

/** @param {string} unit A file, or a test in one. */
const fileOf = (unit) => unit.split("::")[0];

/**
 * A file has to run if any of its single tests does.
 * @param {string} unit
 */
const isReused = (unit) =>
  reused.has(unit) && (!isByTest || fileOf(unit) !== unit || reusedFiles.has(unit));

/** @type {Map<string, string[]> | undefined} */
let testsByFile;

/** @param {string} file From the root. */
function reusedTestsIn(file) {
  if (!testsByFile) {
    testsByFile = new Map();
    for (const unit of [...job.reused, ...(job.undecided ?? [])]) {
      const tests = testsByFile.get(fileOf(unit)) ?? [];
      if (unit !== fileOf(unit)) tests.push(unit);
      testsByFile.set(fileOf(unit), tests);
    }
  }
  return (testsByFile.get(file) ?? []).filter(isReused);
}

// With the files of those units.
const undecided = new Set(job.undecided?.flatMap((unit) => [unit, fileOf(unit)]));

/** @param {string} file From the root. */
const mayBeLeftOut = (file) => undecided.has(file) || Boolean(skipReasonOf(file));

/** @type {Set<string>} */
const refused = new Set();

/** @param {string} unit One whose earlier pass will not do. */
function runAnyway(unit) {
  refused.add(unit);
  reused.delete(unit);
}

/** @param {string} unit */
const attachmentOf = (unit) => (Object.hasOwn(job.attachments, unit) ? job.attachments[unit] : "");

/**
 * The folder of the batch's innermost project around a file.
 * @param {string} name
 */
function projectOf(name) {
  let folder = dirname(name);
  while (folder !== dirname(folder) && !job.batch.includes(folder)) folder = dirname(folder);
  return folder;
}

let mayReuse = true;

function reuseNothing() {
  mayReuse = false;
  reused.clear();
}

/**
 * For a file that sets up all tests.
 * @param {string} file
 */
function reuseOnlyIfHeld(file) {
  if (!job.held.includes(nameOf(file))) reuseNothing();
}

/**
 * For a folder that changes every test by being there.
 * @param {string} folder
 */
function reuseOnlyIfListed(folder) {
  if (folder.startsWith(`${job.root}/`) && !job.listed.includes(nameOf(folder))) reuseNothing();
}

/**
 * Gives testwake a file's outline, and returns its id.
 * @param {string} path The outline's file.
 * @param {string} file Absolute.
 * @param {string} variant
 * @param {string} [context] The loader's.
 * @param {{ reader?: string, isBuilt?: boolean }} [more] What is built depends on other files too.
 */
function outline(path, file, variant, context, { reader, isBuilt } = {}) {
  const of = { [isBuilt ? "built" : "file"]: nameOf(file), variant };
  const id = digestOf(stringify([path, of])).slice(0, 12);
  say({ outline: path, id, ...of, reader, context: context && plain(context) });
  return id;
}

/** The files whose new outlines may spare some units, each with its absolute path. */
const wantedOutlines = () =>
  (mayReuse ? (job.outline ?? []) : []).map(({ file, built, variant }) => ({
    file: `${job.root}/${file ?? built}`,
    variant,
    isBuilt: Boolean(built),
  }));

/** Has testwake judge by the outlines that it has been given, and leaves out what they spare. */
function judge() {
  askToJudge();
  if (!mayReuse || !existsSync(`${FOLDER}/answer.json`)) return;
  const answer = JSON.parse(readFileSync(`${FOLDER}/answer.json`, "utf8"));
  for (const unit of answer.reused ?? []) if (!refused.has(unit)) reused.add(unit);
  for (const file of answer.reused_files ?? []) reusedFiles.add(file);
  Object.assign(job.attachments, answer.attachments);
}

/**
 * Whether this run is to be narrowed and recorded.
 * @param {string} runner
 * @param {string} unsupported Why it cannot be, if there is a reason.
 * @param {boolean} [keepsV8Coverage] The adapter gives back what reused units wrote for c8.
 */
function take(runner, unsupported, keepsV8Coverage) {
  const { NODE_V8_COVERAGE, NYC_CONFIG } = process.env;
  if (NYC_CONFIG || (NODE_V8_COVERAGE && !keepsV8Coverage)) reuseNothing();
  if ((NYC_CONFIG || NODE_V8_COVERAGE) && isPartial)
    unsupported ||= "coverage is on, and needs every test file";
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
 * @param {(each: Case) => [file: string, part: string, unit?: string]} identify
 */
function narrow(cases, identify) {
  const lines = cases.map(identify).map(([path, part, unit = nameOf(path)]) => {
    const file = nameOf(path);
    return { unit, file, case: part, is: skipReasonOf(unit, file) || "found" };
  });
  say(...lines);
  return cases.filter((_, at) => lines[at].is === "found");
}

/**
 * @param {string} file
 * @param {string} part
 * @param {string} verdict
 * @param {number} milliseconds
 * @param {string} [unit]
 */
function report(file, part, verdict, milliseconds, unit = nameOf(file)) {
  say({ unit, case: part, is: verdict, seconds: (milliseconds || 0) / 1000 });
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
  folder: FOLDER,
  isFiltered: job.filtered,
  isAlone: job.alone,
  isByTest,
  isPartial,
  wantsCode: Boolean(job.code),
  memory: job.memory ?? "",
  undecided,
  mayBeLeftOut,
  judge,
  outline,
  wantedOutlines,
  attachmentOf,
  isReused,
  reusedTestsIn,
  projectOf,
  runAnyway,
  skipReasonOf,
  firstThatHolds,
  hideFromTests,
  nameOf,
  narrow,
  report,
  reuseOnlyIfHeld,
  reuseOnlyIfListed,
  say,
  take,
  unknownVersion,
};
