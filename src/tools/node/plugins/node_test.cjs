// The adapter of `node --test`, which starts a process for each test file.
"use strict";

const { ChildProcess } = require("node:child_process");
const { resolve } = require("node:path");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { around, before, callers } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [18, 19, 20, 21, 22, 23, 24, 25, 26];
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
    "coverage is on": flags.includes(" --experimental-test-coverage"),
    "isolation is off": /test-isolation[= ]none/.test(flags),
    "--test-shard is on": flags.includes(" --test-shard"),
    "--test-rerun-failures is on": flags.includes(" --test-rerun-failures"),
    "snapshots are being updated": flags.includes(" --test-update-snapshots"),
    "Node takes options from a file": / --\S*config-file/.test(flags),
  });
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
    job.report(file, "", hasPassed ? "passed" : "failed", performance.now() - started);
  });
}

function join() {
  job.hideFromTests();
  // Node 24 passes its own options on, and the preload with them.
  before(ChildProcess.prototype, "spawn", (options) => {
    options.args = options.args.filter((/** @type {string} */ word) => !word.includes(__dirname));
  });
  const unknown = job.unknownVersion("Node", process.versions.node, KNOWN_VERSIONS);
  if (!job.take("node:test", unknown || unsupportedReasonInFlags())) return;

  // Node looks for its files at once. It may load a global set-up in the same breath.
  if (!hasGlobalSetUp) marks.workFor(marks.SEARCH);
  process.nextTick(marks.workFor, marks.SHARED);
  around(ChildProcess.prototype, "spawn", (proceed, [options], child) => {
    const isTestFile =
      options.file === process.execPath && callers().includes("test_runner/runner");
    if (!isTestFile) return proceed();
    const file = resolve(options.cwd ?? "", options.args.at(-1));
    const unit = job.nameOf(file);
    if (job.narrow([file], () => [file, ""]).length === 0)
      return proceed({ ...options, ...substituteFor(unit, job.skipReasonOf(unit)) });
    const context = marks.beginWork([unit]);
    try {
      return proceed();
    } finally {
      marks.workFor(marks.SHARED);
      reportWhenOver(child, file, context);
    }
  });
  process.on("uncaughtExceptionMonitor", () => (isExplained = false));
  process.on("exit", () => job.say({ end: true, explained: isExplained, isolates: true }));
}

module.exports = { join };
