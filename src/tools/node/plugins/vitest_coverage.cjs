// Keeps each test file's coverage, and gives that of the reused files to Vitest's provider as if
// their workers had sent it. The provider then merges, reports and checks as in a full run.
"use strict";

const { readFileSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const attachments = require("./attachments.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const serving = require("./vitest_serving.cjs");
const { Transforms } = require("./vitest_transforms.cjs");
const { before } = require("./wrapping.cjs");

const KNOWN_PROVIDERS = ["v8", "istanbul"];

/** @typedef {import("./vitest.cjs").Case} Case */
/**
 * @typedef {object} Part What one project's run of a test file leaves.
 * @property {string} project
 * @property {any} [sent] What its worker sent, without the coverage. It sends nothing if it has none.
 * @property {any} [coverage]
 * @property {boolean} [wasFile] From Vitest 5 on, the worker sends the name of a file.
 * @property {{ id: string, layout: string, length: number, script?: number }[]} modules Those that
 *   the provider will look up. `script` is an index into V8's counts.
 * @property {Record<string, string>} scripts The layout of each file that Node loaded by itself.
 */

/**
 * @param {any} project
 * @param {any} sent
 */
const modeOf = (project, sent) => (project.vitenode ? sent.transformMode : sent.environment);

/** @type {Map<string, string>} Most modules are in the coverage of many test files. */
const layouts = new Map();

/** @param {string} code */
function layoutOf(code) {
  if (!layouts.has(code)) layouts.set(code, attachments.layoutOf(code));
  return layouts.get(code) ?? "";
}

/** @param {string} file */
function layoutOnDisk(file) {
  try {
    return layoutOf(serving.workingFor(marks.REPORT, () => readFileSync(file, "utf8")));
  } catch {
    return "";
  }
}

/**
 * @param {any} provider
 * @param {string} file
 */
const isIncluded = (provider, file) =>
  provider.isIncluded?.(file) ?? provider.testExclude.shouldInstrument(file);

/**
 * @param {any} provider
 * @param {Case} ran
 * @param {any} message From its worker.
 * @returns {Part}
 */
function partFrom(provider, ran, { coverage: given, ...sent }) {
  const wasFile = typeof given === "string";
  const all = wasFile ? JSON.parse(readFileSync(given, "utf8")) : given;
  /** @type {Part} */
  const part = { project: ran.projectName, sent, wasFile, modules: [], scripts: {} };
  /** @type {[file: string, isNative: boolean][]} */
  let files;
  if (provider.name === "v8") {
    /** @type {any[]} */
    const result = all.result.filter((/** @type {any} */ script) =>
      isIncluded(provider, fileURLToPath(script.url)),
    );
    part.coverage = { result };
    files = result.map((script) => [fileURLToPath(script.url), script.isExtendedContext]);
  } else {
    part.coverage = attachments.withoutSources(all);
    // Vitest 5 keeps the source maps in its provider, which gets them as it transforms.
    const unmapped = Object.keys(all).filter((id) => !all[id].inputSourceMap);
    files = unmapped.map((id) => [id.replace(/\?.*/s, ""), false]);
  }
  const transforms = new Transforms(ran.project, modeOf(ran.project, sent));
  for (const [at, [file, isNative]] of files.entries()) {
    const variants = isNative ? [] : transforms.variantsOf(file).filter(([, code]) => code);
    for (const [id, code = ""] of variants) {
      const isCounted = provider.name === "v8" && (id === file || variants.length === 1);
      const script = isCounted ? at : undefined;
      part.modules.push({ id, layout: layoutOf(code), length: code.length, script });
    }
    if (variants.length === 0) part.scripts[file] = layoutOnDisk(file);
  }
  return part;
}

/**
 * Transforms the modules that the part counts in, and says whether they are as they were then.
 * @param {Case} reused
 * @param {Part} part
 * @param {Map<string, Promise<string>>} fetched Code, for all parts.
 */
async function stillFits(reused, part, fetched) {
  if (!part.sent) return true;
  const transforms = new Transforms(reused.project, modeOf(reused.project, part.sent));
  const checks = part.modules.map(async ({ id, layout, length, script }) => {
    const key = [part.project, part.sent.transformMode, part.sent.environment, id].join("\0");
    if (!fetched.has(key)) fetched.set(key, transforms.fetch(id));
    const code = (await fetched.get(key)) ?? "";
    if (script !== undefined) {
      const counts = part.coverage.result[script];
      attachments.resize(counts, (counts.startOffset ?? 0) + length, code.length - length);
    }
    return layoutOf(code) === layout;
  });
  const results = await Promise.allSettled(checks);
  return (
    results.every((each) => each.status === "fulfilled" && each.value) &&
    Object.entries(part.scripts).every(([file, layout]) => layoutOnDisk(file) === layout)
  );
}

/**
 * Has each reused test file run after all, unless its coverage can be merged exactly.
 * @param {Case[]} cases
 * @param {() => Promise<void>} setUp Runs the global set-ups, which may write modules.
 * @returns {Promise<Part[]>} Of the files that are still reused.
 */
async function takeReused(cases, setUp) {
  /** @type {[unit: string, part: Part][]} */
  const taken = [];
  const fetched = new Map();
  for (const each of cases.filter(({ unit }) => job.isReused(unit))) {
    /** @type {Part | undefined} */
    const part = attachments.partsOf(each.unit).find((one) => one.project === each.projectName);
    try {
      if (part?.sent && part.modules.length > 0) await setUp();
      if (!part || !(await stillFits(each, part, fetched))) job.runAnyway(each.unit);
      else taken.push([each.unit, part]);
    } catch {
      job.runAnyway(each.unit);
    }
  }
  return taken.filter(([unit]) => job.isReused(unit)).map(([, part]) => part);
}

/**
 * @param {any} provider
 * @param {Case[]} cases Those that run.
 * @param {Part[]} reused
 */
function follow(provider, cases, reused) {
  const isMergeable =
    KNOWN_PROVIDERS.includes(provider.options?.provider) && provider.coverageFiles instanceof Map;
  if (!isMergeable) return;
  const silent = new Set(cases);
  /** @type {Map<string, Case>} */
  const byName = new Map(cases.map((each) => [`${each.projectName}\0${each.file}`, each]));
  const roots = new Map(cases.map((each) => [each.projectName, each.project.config.root]));
  const { onAfterSuiteRun } = provider;
  // A message that cannot be told to be one file's makes all the coverage useless for reuse.
  let isByFile = true;
  /** @type {(ran: Case, message: any) => void} */
  const keep = (ran, message) => {
    try {
      attachments.attach(ran.unit, partFrom(provider, ran, message));
    } catch {
      isByFile = false;
    }
  };
  /** @type {[Case, any][]} Whoever reads a worker's file depends on it, so these have to wait. */
  const inFiles = [];
  before(provider, "onAfterSuiteRun", (message) => {
    const project = message.projectName || "";
    /** @type {(Case | undefined)[]} */
    const senders = (message.testFiles ?? []).map((/** @type {string} */ name) =>
      byName.get(`${project}\0${resolve(roots.get(project) ?? "", name)}`),
    );
    if (senders.length === 0 || senders.includes(undefined)) isByFile = false;
    for (const ran of senders) {
      if (!ran?.isIsolated) continue;
      if (senders.length > 1 || !silent.delete(ran)) isByFile = false;
      else if (typeof message.coverage === "string") inFiles.push([ran, message]);
      else keep(ran, message);
    }
  });
  before(provider, "generateCoverage", () => {
    for (const [ran, message] of inFiles) keep(ran, message);
    for (const ran of cases) {
      if (!isByFile) attachments.withdraw(ran.unit);
      else if (ran.isIsolated && silent.has(ran))
        attachments.attach(ran.unit, { project: ran.projectName });
    }
    for (const [at, { sent, coverage, wasFile }] of reused.entries()) {
      if (!sent) continue;
      const file = `${job.folder}/coverage-${at}.json`;
      if (wasFile) writeFileSync(file, JSON.stringify(coverage));
      onAfterSuiteRun.call(provider, { ...sent, coverage: wasFile ? file : coverage });
    }
  });
}

module.exports = { follow, takeReused };
