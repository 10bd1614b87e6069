// Outlines the modules that Vitest's main process serves, and has the changed ones judged before
// any worker starts.
"use strict";

const { readFileSync } = require("node:fs");
const job = require("./job.cjs");
const manifests = require("./manifests.cjs");
const marks = require("./marks.cjs");
const { outlined } = require("./outline_store.cjs");
const { mayRecord } = require("./recorder.cjs");
const handover = require("./vitest_handover.cjs");
const serving = require("./vitest_serving.cjs");
const { Transforms } = require("./vitest_transforms.cjs");

/** @typedef {import("./vitest.cjs").Case} Case */

// Vitest looks for these anywhere in a test file's source.
const PRAGMA = /.{0,2}\s*@(?:vitest-|jest-|module-tag)\S*\s*.*/g;

/** @type {Map<string, string>} The code that was outlined, by variant and file. */
const done = new Map();

/**
 * @param {any} project
 * @param {string} mode
 */
const variantOf = (project, mode) => `${mode} ${project.config.name || ""}`;

/** @param {string} file */
function pragmasIn(file) {
  const source = readFileSync(file, "utf8");
  return /@(vitest-|jest-|module-tag)/.test(source) ? source.match(PRAGMA)?.join("\n") : "";
}

/** @param {import("./vitest_serving.cjs").Fetched} fetched */
function outlineFetched({ project, mode, file, code: given, map, context, isTest }) {
  const variant = variantOf(project, mode);
  const earlier = done.get(`${variant}\0${file}`);
  if (earlier === given || manifests.hasMeaning(file)) return;
  if (earlier !== undefined) return marks.claim("read", marks.SHARED, file);
  done.set(`${variant}\0${file}`, given);
  // As a worker does before it runs the code.
  const code = given.replace(/^#!.*/, (line) => " ".repeat(line.length));
  const made = outlined(code, { format: "vite", map, pragmas: isTest ? pragmasIn(file) : "" });
  if (!made) return;
  const id = job.outline(made.path, file, variant, context);
  if (!made.plan) return;
  const { root } = serving.serverOf(project).config;
  const imports = made.plan.imports.flatMap((address) => serving.filesAt(address, root));
  handover.offer(file, code, { key: made.key, plan: made.plan, ids: [id], imports });
}

/**
 * @param {any} vitest
 * @param {Case[]} cases
 * @param {() => Promise<void>} setUp Runs the global set-ups, which may write modules.
 */
async function judge(vitest, cases, setUp) {
  const wanted = job.wantedOutlines();
  if (wanted.length === 0 || !cases.some(({ unit }) => job.undecided.has(unit))) return;
  await setUp();
  const fetches = wanted.map(async ({ file, variant }) => {
    const [mode] = variant.split(" ");
    const project = vitest.projects.find(
      (/** @type {any} */ each) => variantOf(each, mode) === variant,
    );
    await new Transforms(project, mode).fetch(file);
  });
  // A file that cannot be transformed gets no outline, so its tests run and show why.
  await Promise.allSettled(fetches);
  job.judge();
}

/**
 * @param {any} vitest
 * @param {Case[]} cases
 * @param {() => Promise<void>} setUp
 */
async function begin(vitest, cases, setUp) {
  const { coverage, inspect, inspectBrk, inspector } = vitest.config;
  const needsText = coverage?.enabled || inspect || inspectBrk || inspector?.enabled;
  const isByLine = cases.some((each) => each.specification.testLines?.length > 0);
  if (needsText || isByLine || !mayRecord()) return;
  handover.open();
  serving.afterFetch(outlineFetched);
  // Vitest comes to a failed set-up again, and reports it.
  await judge(vitest, cases, setUp).catch(() => {});
}

/** @param {Case[]} ran */
function reportRecorded(ran) {
  const tests = ran.filter((each) => !each.isTypeTest);
  /** @type {Map<string, number>} */
  const runs = new Map();
  for (const { file } of tests) runs.set(file, (runs.get(file) ?? 0) + 1);
  const countOf = handover.recordedCounts();
  const units = tests
    .filter(({ file }) => countOf(file) === runs.get(file))
    .map(({ unit }) => unit);
  job.say(...[...new Set(units)].map((unit) => ({ unit, code: true })));
}

module.exports = { begin, reportRecorded };
