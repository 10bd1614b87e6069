// Vitest's adapter, in its main process.
"use strict";

const { promises, readFileSync, readdirSync, realpathSync } = require("node:fs");
const { dirname, join: joinPath } = require("node:path");
const { pathToFileURL } = require("node:url");
const job = require("./job.cjs");
const manifests = require("./manifests.cjs");
const marks = require("./marks.cjs");
const units = require("./single_units.cjs");
const coverage = require("./vitest_coverage.cjs");
const outlines = require("./vitest_outlines.cjs");
const search = require("./vitest_search.cjs");
const serving = require("./vitest_serving.cjs");
const types = require("./vitest_types.cjs");
const { around, preloadInWorkers } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [2, 3, 4, 5];
const KNOWN_POOLS = ["forks", "threads", "vmForks", "vmThreads"];
const WORKER_SCRIPT = /\/tinypool\/dist\/|\/vitest\/dist\/workers\/(?!watchdog)/;
// Stands for exit code 1 once the tests are over, so that a later failure shows by replacing it.
const ONLY_TESTS_FAILED = 113;

let isNarrowing = false;

/**
 * @typedef {object} Case One project's run, or type check, of one test file.
 * @property {any} specification
 * @property {any} project
 * @property {string} projectName
 * @property {string} file
 * @property {string} unit
 * @property {string} unitFile
 * @property {boolean} isTypeTest
 * @property {boolean} isIsolated
 */

/** @param {any} config A project's. */
function unsupportedReasonInProject(config) {
  const { pool, experimental } = config;
  return job.firstThatHolds({
    "browser mode is on": config.browser?.enabled,
    "it has a pool of its own": !KNOWN_POOLS.includes(pool) || config.poolRunner,
    "poolMatchGlobs is set": config.poolMatchGlobs?.length,
    "Vitest runs benchmarks": config.benchmark?.enabled,
    "experimental.fsModuleCache is on": experimental?.fsModuleCache,
    "experimental.preParse is on": experimental?.preParse,
    "experimental.viteModuleRunner is off": experimental?.viteModuleRunner === false,
  });
}

/** @param {any} vitest */
function unsupportedReasonIn({ config, mode }) {
  return job.firstThatHolds({
    "Vitest runs benchmarks": mode !== "test",
    "watch mode is on": config.watch,
    "coverage is on, and needs every test file": config.coverage?.enabled && job.isPartial,
    "--changed is on": config.changed,
    "--last-failed is on": config.cliOptions?.lastFailed,
    "Vitest runs related tests": config.related,
    "--shard is on": config.shard,
    "snapshots are being updated": config.snapshotOptions?.updateSnapshot === "all",
  });
}

/**
 * @param {any} config A project's.
 * @param {any} root The run's. Up to Vitest 3, it applies to every project without showing there.
 */
function isolates(config, root) {
  const { pool } = config;
  return (
    String(pool).startsWith("vm") ||
    [config, root].every((each) => {
      const { isolate = each.isolate, singleFork, singleThread } = each.poolOptions?.[pool] ?? {};
      return isolate !== false && !singleFork && !singleThread;
    })
  );
}

/**
 * @param {any} vitest
 * @param {any} specification
 * @returns {Case}
 */
function caseOf(vitest, specification) {
  const project = specification[0] ?? specification.project;
  const file = specification.moduleId ?? specification[1];
  const isTypeTest = (specification.pool ?? specification[2]?.pool) === "typescript";
  return {
    specification,
    project,
    projectName: project.config.name || "",
    file,
    unit: job.nameOf(file),
    unitFile: file,
    isTypeTest,
    isIsolated: isTypeTest || isolates(project.config, vitest.config),
  };
}

/** @param {{ projectName: string, file: string, isTypeTest: boolean }} each */
const partOf = ({ projectName, file, isTypeTest }) =>
  isTypeTest ? `${projectName} types ${job.nameOf(file)}` : projectName;

/**
 * @param {any} task
 * @returns {boolean}
 */
const hasFailed = (task) => task.result?.state === "fail" || (task.tasks ?? []).some(hasFailed);

/**
 * @param {any} file
 * @param {boolean} wasCancelled Then its remaining tests were skipped.
 */
function verdictOf(file, wasCancelled) {
  if (hasFailed(file)) return "failed";
  const state = wasCancelled ? "" : (file.result?.state ?? file.mode);
  if (state === "pass") return "passed";
  return state === "skip" || state === "todo" ? "skipped" : "cancelled";
}

/**
 * Vitest 5 keeps transformed modules between runs, and what went into them would not be seen.
 * @param {any} vitest
 */
function bypassModuleCache(vitest) {
  for (const owner of [vitest, vitest.getRootProject?.(), ...vitest.projects]) {
    if (owner?._transformService) owner._transformService.fsCacheEnabled = false;
  }
}

/**
 * Vite keeps bundles of dependencies until the lockfile changes, and so would not read a linked or
 * patched package again. Without their index, it makes them anew.
 */
function ignoreDependencyCache() {
  around(promises, "readFile", (proceed, [file]) => {
    if (!/\/deps\w*\/_metadata\.json$/.test(String(file)) || isNarrowing) return proceed();
    return proceed().then((/** @type {unknown} */ index) =>
      /"browserHash"/.test(String(index)) && /"src":/.test(String(index)) ? "" : index,
    );
  });
}

/**
 * @param {any} vitest
 * @param {Case[]} ran
 */
function reportResults(vitest, ran) {
  const names = new Map(ran.map((each) => [`${each.file}\0${partOf(each)}`, each.unit]));
  for (const result of vitest.state.getFiles()) {
    const { filepath: file, projectName, pool, meta } = result;
    const isTypeTest = pool === "typescript" || Boolean(meta?.typecheck);
    const part = partOf({ projectName: projectName || "", file, isTypeTest });
    const verdict = verdictOf(result, vitest.isCancelling);
    units.report(file, part, verdict, result.result?.duration, names.get(`${file}\0${part}`));
  }
  outlines.reportRecorded(ran);
}

/**
 * Gives the cases that have to run.
 * @param {any} vitest
 * @param {Case[]} found
 */
async function narrow(vitest, found) {
  const tests = found.filter((each) => !each.isTypeTest);
  serving.beginSetUp(found.map((each) => each.file));
  types.plan(found.filter((each) => each.isTypeTest));
  /** @type {Promise<void> | undefined} */
  let earlySetUp;
  around(vitest, "initializeGlobalSetup", async (proceed) => {
    // Vitest does not try a failed set-up again, so the failure has to come from here.
    await earlySetUp;
    await proceed();
    serving.beginServing(vitest);
  });
  const setUp = () =>
    (earlySetUp ??= vitest.initializeGlobalSetup(found.map((each) => each.specification)));
  await outlines.begin(vitest, tests, setUp);
  const provider = vitest.coverageProvider;
  const reused = provider ? await coverage.takeReused(tests, setUp) : [];
  const kept = units.narrow(
    found,
    (each) => [each.unitFile, partOf(each), each.unit],
    (each) => each.isIsolated && !each.isTypeTest,
  );
  const sharing = kept.filter((each) => !each.isIsolated);
  job.say(...sharing.map(({ unit }) => ({ unit, shares_process: true })));
  if (provider) {
    const ran = kept.filter((each) => !each.isTypeTest);
    coverage.follow(provider, ran, reused);
    for (const step of ["generateCoverage", "reportCoverage"])
      around(provider, step, (proceed) => serving.whileCovering(proceed));
  }
  return kept;
}

/** @param {any} vitest */
function narrowRun(vitest) {
  let hasEnded = false;
  around(vitest, "runFiles", async (proceed, [specifications, ...rest]) => {
    /** @type {Case[]} */
    const found = specifications.map((/** @type {any} */ each) => caseOf(vitest, each));
    const projects = [...new Set(found.map((each) => each.project))];
    const declined = projects.map((each) => unsupportedReasonInProject(each.config)).find(Boolean);
    if (declined) {
      job.say({ declined });
      isNarrowing = false;
      marks.workFor(marks.SHARED);
      return proceed();
    }
    bypassModuleCache(vitest);
    const kept = await narrow(vitest, found);
    if (kept.length === 0) {
      vitest.config.passWithNoTests = true;
      vitest.logger.printNoTestFound = () => {};
    }
    const outcome = await proceed(
      kept.map((each) => each.specification),
      ...rest,
    );
    reportResults(vitest, kept);
    hasEnded = true;
    return outcome;
  });
  let hasSwappedCode = false;
  around(vitest, "report", (proceed, [event]) => {
    const isLast = event === "onFinished" || event === "onTestRunEnd";
    if (isLast && process.exitCode === 1 && !hasSwappedCode) {
      hasSwappedCode = true;
      process.exitCode = ONLY_TESTS_FAILED;
    }
    return serving.whileReporting(proceed);
  });
  let hasClosed = false;
  around(vitest, "close", async (proceed) => {
    around(vitest.logger, "error", (log, [text]) => {
      if (text === "error during close") hasEnded = false;
      return log();
    });
    await proceed();
    hasClosed = true;
  });
  process.prependListener("exit", () => {
    const isOnlyTests = hasSwappedCode && process.exitCode === ONLY_TESTS_FAILED;
    if (isOnlyTests) process.exitCode = 1;
    const isOrderly = hasEnded && hasClosed && vitest.state.getUnhandledErrors().length === 0;
    job.say({ end: true, explained: isOnlyTests && isOrderly, isolates: true });
  });
}

/** @param {string} script */
function installationOf(script) {
  try {
    const folder = dirname(realpathSync(script));
    const { name, version } = JSON.parse(readFileSync(joinPath(folder, "package.json"), "utf8"));
    return name === "vitest" ? { folder, version } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * No entry point exports the class.
 * @param {string} folder
 */
async function importVitestClass(folder) {
  const chunks = joinPath(folder, "dist/chunks");
  const chunk = readdirSync(chunks).find((name) => /^cli-api\..*js$/.test(name));
  const exported = await import(pathToFileURL(joinPath(chunks, chunk ?? "")).href);
  /** @param {string} name */
  const named = (name) => Object.values(exported).find((each) => each?.name === name);
  return named("Vitest") ?? classMadeBy(named("VitestPlugin"));
}

/**
 * In Vitest 2 no module does. The constructor is stopped at its first statement.
 * @param {() => Promise<unknown>} plugin
 */
function classMadeBy(plugin) {
  Object.defineProperty(Object.prototype, "mode", {
    configurable: true,
    set() {
      throw this.constructor;
    },
  });
  try {
    return plugin().catch((thrown) => thrown);
  } finally {
    Reflect.deleteProperty(Object.prototype, "mode");
  }
}

function join() {
  // A script of that name may go on to start the real one.
  const installation = installationOf(process.argv[1]);
  if (!installation) return;
  const { folder, version } = installation;
  job.hideFromTests();
  const unknown = job.unknownVersion("Vitest", version, KNOWN_VERSIONS);
  if (unknown) {
    manifests.giveUp();
    return void job.take("Vitest", unknown);
  }

  ignoreDependencyCache();
  serving.followNode();
  preloadInWorkers(
    (script) => isNarrowing && WORKER_SCRIPT.test(script),
    require.resolve("./vitest_worker.cjs"),
  );
  /** @param {any} Vitest */
  const wrapStart = (Vitest) =>
    around(Vitest.prototype, "start", (proceed, _, vitest) => {
      for (const each of [vitest, ...vitest.projects]) {
        manifests.claimBundled(serving.serverOf(each).config.configFileDependencies);
        if ([each.config.globalSetup ?? []].flat().length > 0) manifests.expectBundling();
      }
      if (job.take("Vitest", unsupportedReasonIn(vitest))) {
        isNarrowing = true;
        narrowRun(vitest);
        search.follow(vitest);
      }
      // A threshold is for the whole suite, and a part of it could pass or fail on its own.
      const { enabled, thresholds = {} } = vitest.config.coverage ?? {};
      const needsAll = job.isFiltered && enabled && Object.keys(thresholds).length > 0;
      return needsAll ? proceed([]) : proceed();
    });
  // This ends first: Vitest waits for the same module, and then loads its configuration.
  importVitestClass(folder)
    .then(wrapStart)
    .catch(() => job.take("Vitest", `Vitest ${version} is not laid out as testwake expects`));
}

module.exports = { join };
