// Vitest's adapter, in its main process.
"use strict";

const { readFileSync, readdirSync, realpathSync } = require("node:fs");
const { dirname, join: joinPath } = require("node:path");
const { pathToFileURL } = require("node:url");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const serving = require("./vitest_serving.cjs");
const { around, preloadInWorkers } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [2, 3, 4, 5];
const KNOWN_POOLS = ["forks", "threads", "vmForks", "vmThreads"];
const WORKER_SCRIPT = /\/tinypool\/dist\/|\/vitest\/dist\/workers\/(?!watchdog)/;
// Stands for exit code 1 once the tests are over, so that a later failure shows by replacing it.
const ONLY_TESTS_FAILED = 113;

/**
 * @param {any} config A project's.
 * @param {any} root The run's.
 */
function unsupportedReasonInProject(config, root) {
  const { pool, experimental } = config;
  // Up to Vitest 3, the run's setting applies to every project without showing in theirs.
  const isolates = [config, root].map((each) => each.poolOptions?.[pool]?.isolate ?? each.isolate);
  return job.firstThatHolds({
    "browser mode is on": config.browser?.enabled,
    "typecheck is on": config.typecheck?.enabled,
    "it has a pool of its own": !KNOWN_POOLS.includes(pool) || config.poolRunner,
    "poolMatchGlobs is set": config.poolMatchGlobs?.length,
    "isolation is off": isolates.includes(false) && !String(pool).startsWith("vm"),
    "Vitest runs benchmarks": config.benchmark?.enabled,
    "experimental.fsModuleCache is on": experimental?.fsModuleCache,
    "experimental.preParse is on": experimental?.preParse,
    "experimental.viteModuleRunner is off": experimental?.viteModuleRunner === false,
  });
}

/** @param {any} vitest */
function unsupportedReasonIn({ config, mode, projects }) {
  const ofRun = job.firstThatHolds({
    "Vitest runs benchmarks": mode !== "test",
    "watch mode is on": config.watch,
    "coverage is on": config.coverage?.enabled,
    "--changed is on": config.changed,
    "--last-failed is on": config.cliOptions?.lastFailed,
    "Vitest runs related tests": config.related,
    "--shard is on": config.shard,
    "snapshots are being updated": config.snapshotOptions?.updateSnapshot === "all",
  });
  return (
    ofRun ||
    (projects
      .map((/** @type {any} */ each) => unsupportedReasonInProject(each.config, config))
      .find(Boolean) ??
      "")
  );
}

/**
 * @param {any} specification
 * @returns {[file: string, project: string]}
 */
function identify(specification) {
  const project = specification[0] ?? specification.project;
  return [specification.moduleId ?? specification[1], project.config.name || ""];
}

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

/** @param {any} vitest */
function narrowRun(vitest) {
  bypassModuleCache(vitest);
  let hasEnded = false;
  around(vitest, "runFiles", async (proceed, [found, ...rest]) => {
    const kept = job.narrow(found, identify);
    if (kept.length === 0) {
      vitest.config.passWithNoTests = true;
      vitest.logger.printNoTestFound = () => {};
    }
    serving.beginSetUp(kept.map((each) => identify(each)[0]));
    const outcome = await proceed(kept, ...rest);
    for (const file of vitest.state.getFiles()) {
      const verdict = verdictOf(file, vitest.isCancelling);
      job.report(file.filepath, file.projectName || "", verdict, file.result?.duration);
    }
    hasEnded = true;
    return outcome;
  });
  around(vitest, "initializeGlobalSetup", async (proceed) => {
    await proceed();
    serving.beginServing(vitest);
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
  if (unknown) return void job.take("Vitest", unknown);

  let isNarrowing = false;
  serving.followNode();
  preloadInWorkers(
    (script) => isNarrowing && WORKER_SCRIPT.test(script),
    require.resolve("./vitest_worker.cjs"),
  );
  /** @param {any} Vitest */
  const wrapStart = (Vitest) =>
    around(Vitest.prototype, "start", (proceed, _, vitest) => {
      if (job.take("Vitest", unsupportedReasonIn(vitest))) {
        isNarrowing = true;
        narrowRun(vitest);
        marks.workFor(marks.SEARCH);
      }
      return proceed();
    });
  // This ends first: Vitest waits for the same module, and then loads its configuration.
  importVitestClass(folder)
    .then(wrapStart)
    .catch(() => job.take("Vitest", `Vitest ${version} is not laid out as testwake expects`));
}

module.exports = { join };
