// The adapter of `node --test`, which starts a process for each test file.
"use strict";

const { ChildProcess } = require("node:child_process");
const { writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { namePatterns } = require("./name_patterns.cjs");
const coverage = require("./node_test_coverage.cjs");
const sources = require("./node_test_sources.cjs");
const units = require("./single_units.cjs");
const { around, before, callers, withPlugins } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [18, 19, 20, 21, 22, 23, 24, 25, 26];
const TEST_FILES = ["*.js", "*.cjs", "*.mjs", "*.ts", "*.cts", "*.mts"];
const SKIPPING_SCRIPT = "require('node:test')(process.argv[1], { skip: process.argv[2] })";

const flags = ` ${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS ?? ""} `.replaceAll(
  "_",
  "-",
);
const hasGlobalSetUp = flags.includes(" --test-global-setup");
let isExplained = !hasGlobalSetUp;

function unsupportedReasonInFlags() {
  return job.firstThatHolds({
    "watch mode is on": flags.includes(" --watch "),
    "coverage is on, and needs every test file":
      job.isPartial && flags.includes(" --experimental-test-coverage"),
    "isolation is off": /test-isolation[= ]none/.test(flags),
    "--test-shard is on": flags.includes(" --test-shard"),
    "--test-rerun-failures is on": flags.includes(" --test-rerun-failures"),
    "snapshots are being updated": flags.includes(" --test-update-snapshots"),
    "Node takes options from a file": / --\S*config-file/.test(flags),
  });
}

function allowsProbes() {
  const changesText = / --\S*(loader|module-mocks|transform-types|default-type|policy)[ =]/;
  const needsText = / --(frozen-intrinsics|inspect(-brk|-wait)?)[ =]/;
  // Without that function, the recorder would format stacks as if there were no source maps.
  const losesMaps = flags.includes(" --enable-source-maps") && !Error.prepareStackTrace;
  return job.wantsCode && !changesText.test(flags) && !needsText.test(flags) && !losesMaps;
}

/** Files are left to outline only where the records are from a Node in another place. */
function askToJudge() {
  const wanted = job.wantedOutlines().filter(({ variant }) => variant === sources.VARIANT);
  if (wanted.length === 0) return;
  marks.workFor(marks.REPORT);
  const files = wanted.map(({ file }) => file);
  sources.outlinesOf(files, job.root).forEach((text, at) => {
    writeFileSync(`${job.folder}/outline-${at}`, text);
    job.outline(`outline-${at}`, files[at], sources.VARIANT, undefined, {
      reader: process.execPath,
    });
  });
  job.judge();
  marks.workFor(marks.SHARED);
}

/**
 * Node's list of files is out of reach, so a file that is left out gets a process that does
 * nothing. Node shows that as a pass, which is true only of a reused file.
 * @param {string} unit
 * @param {string} skipReason
 */
function substituteFor(unit, skipReason) {
  if (skipReason === "reused") return { file: "/bin/sh", args: ["sh", "-c", ":"] };
  return { args: [process.execPath, "-e", SKIPPING_SCRIPT, "--", unit, skipReason] };
}

/**
 * @param {import("node:child_process").ChildProcess} child
 * @param {string} file
 * @param {string} context
 */
function reportWhenOver(child, file, context) {
  const started = performance.now();
  let tail = "";
  let showedFailure = false;
  before(child.stdout, "push", (bytes) => {
    const text = tail + (bytes?.toString("latin1") ?? "");
    showedFailure ||= /test:fail|^\s*not ok /m.test(text);
    tail = text.slice(-16);
  });
  child.on("close", (code) => {
    marks.done(context);
    const hasPassed = code === 0 && !child.killed;
    // Either a test that is still to do, or a failure that the exit code hides.
    if (hasPassed && showedFailure) isExplained = false;
    units.report(file, "", hasPassed ? "passed" : "failed", performance.now() - started);
  });
}

function followFiles() {
  if (allowsProbes()) askToJudge();
  const globs = process.argv.slice(1).filter((word) => /[*?{[(]/.test(word));
  [...TEST_FILES, ...globs.flatMap(namePatterns)].forEach(marks.finds);
  // Node looks for its files at once. It may load a global set-up in the same breath.
  if (!hasGlobalSetUp) marks.workFor(marks.SEARCH);
  process.nextTick(marks.workFor, marks.SHARED);
  around(ChildProcess.prototype, "spawn", (proceed, [options], child) => {
    const isTestFile =
      options.file === process.execPath && callers(30).includes("test_runner/runner");
    if (!isTestFile) return proceed();
    const file = resolve(options.cwd ?? "", options.args.at(-1));
    const unit = job.nameOf(file);
    const counts = coverage.folderIn(options);
    if (counts && job.isReused(unit) && !coverage.restore(unit, counts)) job.runAnyway(unit);
    // All that is left for this process, but for starting other files, is to report.
    const between = counts && !hasGlobalSetUp ? marks.REPORT : marks.SHARED;
    if (units.narrow([file], () => [file, ""]).length === 0) {
      marks.workFor(between);
      return proceed({ ...options, ...substituteFor(unit, job.skipReasonOf(unit)) });
    }
    const ofUnit = counts ? coverage.collect(unit, child, options) : options;
    const context = marks.beginWork([unit], Boolean(counts));
    try {
      const probed = allowsProbes() && !counts ? [`TESTWAKE_PROBED=${unit}`] : [];
      return proceed(withPlugins(ofUnit, `TESTWAKE_CONTEXT=${context}`, ...probed));
    } finally {
      marks.workFor(between);
      reportWhenOver(child, file, context);
    }
  });
  process.on("uncaughtExceptionMonitor", () => (isExplained = false));
  process.on("exit", () => job.say({ end: true, explained: isExplained, isolates: true }));
}

function join() {
  job.hideFromTests();
  const unknown = job.unknownVersion("Node", process.versions.node, KNOWN_VERSIONS);
  if (job.take("node:test", unknown || unsupportedReasonInFlags(), true)) followFiles();
  // Node 24 passes its own options on, and the preload with them.
  before(ChildProcess.prototype, "spawn", (options) => {
    options.args = options.args.filter((/** @type {string} */ word) => !word.includes(__dirname));
  });
}

module.exports = { join };
