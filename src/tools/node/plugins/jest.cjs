// Jest's adapter, in its main process.
"use strict";

const { createRequire } = require("node:module");
const { basename, dirname } = require("node:path");
const attachments = require("./attachments.cjs");
const cache = require("./jest_cache.cjs");
const code = require("./jest_code.cjs");
const coverage = require("./jest_coverage.cjs");
const files = require("./jest_files.cjs");
const types = require("./jest_types.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const units = require("./single_units.cjs");
const { afterRequire, around, before, preloadInWorkers } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [29, 30];

let startsWorkers = false;
// Whether nothing has failed so far but test files.
let isExplained = false;
let hasFinished = false;
/** @type {{ projects: any[], coverage: [test: any, result: any][] } | undefined} Of a full run. */
let narrowed;

/**
 * @param {any} config The global one.
 * @param {any[]} projects
 */
function unsupportedReasonIn(config, projects) {
  return job.firstThatHolds({
    "watch mode is on": config.watch || config.watchAll,
    "coverage is on, and needs every test file": config.collectCoverage && job.isPartial,
    "--onlyChanged is on": config.onlyChanged,
    "--onlyFailures is on": config.onlyFailures,
    "Jest runs related tests": config.findRelatedTests,
    "Jest runs no tests": config.collectTests,
    "--shard is on": config.shard,
    "snapshots are being updated": config.updateSnapshot === "all",
    "it has a runner of its own": projects.some(
      (each) => !each.config.runner.endsWith("/jest-runner/build/index.js"),
    ),
  });
}

/**
 * Such a file fails the run, but Jest looks for them only in projects with a test to run.
 * @param {any} project
 */
async function hasObsoleteSnapshotFile({ config, hasteFS }) {
  const fromRuntime = createRequire(createRequire(config.runner).resolve("jest-runtime"));
  const { buildSnapshotResolver, cleanup } = fromRuntime("jest-snapshot");
  const resolver = await buildSnapshotResolver(config);
  return cleanup(hasteFS, "none", resolver, config.testPathIgnorePatterns).filesRemoved > 0;
}

/**
 * A file in any `__mocks__` may stand in for a package, and Jest knows them without looking.
 * @param {any[]} projects
 */
function claimMockFolders(projects) {
  /** @type {Set<string>} */
  const folders = new Set();
  for (const file of projects.flatMap((each) => each.hasteFS.getAllFiles())) {
    for (let folder = dirname(file); `${folder}/`.includes("/__mocks__/"); folder = dirname(folder))
      folders.add(folder);
  }
  for (const folder of folders) {
    marks.claim("list", marks.SHARED, folder);
    if (basename(folder) === "__mocks__") job.reuseOnlyIfListed(folder);
  }
}

/**
 * @param {any} test
 * @returns {[file: string, project: string]}
 */
const identify = ({ path, context: { config } }) => [path, config.id];

/**
 * Unlike a project's id, this is the same in every checkout.
 * @param {any} test
 */
const nameOfProject = ({ context: { config } }) =>
  [config.displayName?.name, job.nameOf(config.rootDir), basename(config.testEnvironment)].join();

/**
 * @param {any} test
 * @param {any} result
 */
function reportResult(test, result) {
  const hasFailed = result.numFailingTests > 0 || result.testExecError;
  const verdict = hasFailed ? "failed" : result.skipped ? "skipped" : "passed";
  units.report(...identify(test), verdict, result.perfStats?.runtime);
}

/**
 * @param {any} config The global one.
 * @param {any} test
 * @param {any} result
 */
function attachTo(config, test, result) {
  const notes = result.testwake ?? files.notesOn(test.context.config, result);
  delete result.testwake;
  if (!config.collectCoverage && notes.globalTypes.length === 0) return;
  attachments.attach(job.nameOf(test.path), {
    project: nameOfProject(test),
    globalTypes: notes.globalTypes,
    coverage: config.collectCoverage ? coverage.partFrom(result, notes.supports) : undefined,
  });
}

/** @type {Map<any, Promise<any>>} */
const transformers = new Map();

/** @param {any} project Its configuration. */
function transformerOf(project) {
  const fromRunner = createRequire(project.runner);
  if (!transformers.has(project))
    transformers.set(project, fromRunner("@jest/transform").createScriptTransformer(project));
  return /** @type {Promise<any>} */ (transformers.get(project));
}

/**
 * Has each reused test file run after all, if a global type has changed or its coverage cannot be
 * merged exactly.
 * @param {any} config The global one.
 * @param {any[]} tests
 * @returns {Promise<[test: any, result: any][]>} The coverage of those that are still reused.
 */
async function checkReused(config, tests) {
  const configs = new Set(tests.map((test) => test.context.config));
  if (!config.collectCoverage) await code.askToJudge([...configs], transformerOf);
  /** @type {[test: any, result: any][]} */
  const results = [];
  for (const test of tests) {
    const unit = job.nameOf(test.path);
    if (!job.isReused(unit)) continue;
    const transformer = () => transformerOf(test.context.config);
    try {
      const parts = attachments.partsOf(unit);
      const own = parts.filter((each) => each.project === nameOfProject(test));
      if (own.length > 1 || own.length < Math.min(parts.length, 1)) throw new Error("no such part");
      for (const digest of own[0]?.globalTypes ?? []) {
        const jests = await transformer();
        if (!files.forAllFiles(() => types.globalsOf(jests)).includes(digest)) job.runAnyway(unit);
      }
      if (config.collectCoverage && job.isReused(unit))
        results.push([test, await coverage.resultFrom(own[0].coverage, transformer, config)]);
    } catch {
      job.runAnyway(unit);
    }
  }
  return results.filter(([test]) => job.isReused(job.nameOf(test.path)));
}

/** @param {any} Reporter Jest's, for coverage. */
function completeCoverage(Reporter) {
  around(Reporter.prototype, "onRunComplete", (proceed, [, results], reporter) => {
    if (!narrowed) return proceed();
    for (const [test, result] of narrowed.coverage) reporter.onTestResult(test, result);
    startsWorkers = false;
    files.beginReport();
    // It looks for untested files only in the projects that it is given.
    return proceed(new Set(narrowed.projects), results).finally(files.endReport);
  });
}

/** @param {any} Runner */
function followRunner(Runner) {
  around(Runner.prototype, "runTests", (proceed, [, , { serial }], runner) => {
    startsWorkers = !serial;
    if (serial) {
      runner.on("test-file-start", (/** @type {any[]} */ [test]) =>
        files.beginFile(test.path, runner._globalConfig),
      );
      runner.on("test-file-success", files.endFile);
      runner.on("test-file-failure", files.endFile);
    }
    return proceed();
  });
}

/** @param {any} config The global one. */
function reportEndOnExit(config) {
  process.on("uncaughtExceptionMonitor", () => {
    if (hasFinished) isExplained = false;
  });
  // Jest sets its exit code in a later listener, unless it forces the exit.
  process.prependListener("exit", (code) =>
    job.say({
      end: true,
      explained: isExplained && hasFinished && (!code || config.forceExit),
      isolates: true,
    }),
  );
}

/**
 * @param {any} scheduler
 * @param {any[]} tests
 * @param {(tests: any[]) => Promise<any>} run
 */
async function schedule(scheduler, tests, run) {
  const config = scheduler._globalConfig;
  const projects = [...new Set(tests.map((test) => test.context))];
  let unsupported = unsupportedReasonIn(config, projects);
  if (!unsupported) claimMockFolders(projects);
  for (const project of unsupported ? [] : projects) {
    const mayRunNothing = tests.every(
      (test) => test.context !== project || job.mayBeLeftOut(job.nameOf(test.path)),
    );
    if (mayRunNothing && (await hasObsoleteSnapshotFile(project)))
      unsupported = "a snapshot file is obsolete";
  }
  try {
    if (!unsupported) cache.chooseFolders(projects.map((each) => each.config));
  } catch {
    unsupported = "its cache folder cannot be written";
  }
  if (!job.take("Jest", unsupported)) return run(tests);

  for (const runner of new Set(projects.map((each) => each.config.runner)))
    followRunner(require(runner).default);
  before(scheduler._dispatcher, "onTestFileResult", (test, result) => {
    // In band, this comes before the runner's own word of the end.
    files.endFile();
    reportResult(test, result);
    attachTo(config, test, result);
  });
  narrowed = { projects, coverage: await files.apartFromTests(() => checkReused(config, tests)) };
  reportEndOnExit(config);
  const results = await run(units.narrow(tests, identify));
  const { unchecked, filesRemoved } = results.snapshot;
  const isTroubled = results.wasInterrupted || scheduler._dispatcher.hasErrors();
  isExplained = !(unchecked || filesRemoved || isTroubled || config.testResultsProcessor);
  return results;
}

/**
 * A threshold is for the whole suite, and a part of it could pass or fail on its own.
 * @param {any} config The global one.
 */
function withoutFilters(config) {
  if (!job.isFiltered || !config.collectCoverage || !config.coverageThreshold) return config;
  const testPathPatterns = config.testPathPatterns && new config.testPathPatterns.constructor([]);
  return { ...config, testPathPattern: "", testPathPatterns };
}

/** @param {any} project Its configuration. */
function beginSearch({ moduleFileExtensions }) {
  // Jest's index holds only these, and it finds tests, mocks and untested files in that.
  for (const extension of [...moduleFileExtensions, "snap"]) marks.finds(`*.${extension}`);
  marks.workFor(marks.SEARCH);
}

/** @param {any} core */
function followCore(core) {
  job.hideFromTests();
  const unknown = job.unknownVersion("Jest", core.getVersion(), KNOWN_VERSIONS);
  if (unknown) return void job.take("Jest", unknown);
  around(core.SearchSource.prototype, "getTestPaths", (proceed, [config, ...rest]) =>
    proceed(withoutFilters(config), ...rest).finally(() => marks.workFor(marks.SHARED)),
  );
  return {
    /** @param {...unknown} given */
    async runCLI(...given) {
      // The class is not exported.
      const sample = await core.createTestScheduler({ reporters: [] }, {});
      around(
        Object.getPrototypeOf(sample),
        "scheduleTests",
        (proceed, [tests, watcher], scheduler) =>
          schedule(scheduler, tests, (kept) => proceed(kept, watcher)),
      );
      const outcome = await core.runCLI(...given);
      hasFinished = !process.exitCode;
      return outcome;
    },
  };
}

function join() {
  files.followJest();
  afterRequire(/^@jest\/core$/, followCore);
  afterRequire(/^@jest\/reporters$/, (exported) => completeCoverage(exported.CoverageReporter));
  afterRequire(/^jest-runtime$/, (exported) =>
    before(exported.default, "createHasteMap", beginSearch),
  );
  preloadInWorkers(
    (script) => startsWorkers && script.includes("/jest-worker/build/"),
    require.resolve("./jest_worker.cjs"),
  );
}

module.exports = { join };
