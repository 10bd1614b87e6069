// Mocha's adapter, in its main process and in the workers of --parallel.
//
// Without --parallel, every file is loaded as always, since loading may set things up for others.
// Only the tests are left out.
"use strict";

const { ChildProcess } = require("node:child_process");
const { readFileSync, realpathSync } = require("node:fs");
const Module = require("node:module");
const { dirname } = require("node:path");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const modules = require("./mocha_modules.cjs");
const tests = require("./mocha_tests.cjs");
const { namePatterns } = require("./name_patterns.cjs");
const { around, withPlugins } = require("./wrapping.cjs");

const KNOWN_VERSIONS = [9, 10, 11, 12];
const OWN_SCRIPT = /^\/lib\/(cli\/cli|nodejs\/worker)\.c?js$/;

const isWorker = /\/worker\.c?js$/.test(process.argv[1]);
// Tests may run a Mocha of their own.
let isBusy = false;
let isDeclined = false;

/** @param {string} script */
function installationOf(script) {
  try {
    const folder = dirname(realpathSync(script)).replace(/\/(bin|lib\/\w+)$/, "");
    const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    return name === "mocha" ? { folder, version } : undefined;
  } catch {
    return undefined;
  }
}

/** @param {any} options */
function take(options) {
  const unsupported = job.firstThatHolds({
    "watch mode is on": options.watch,
    "--delay is on": options.delay,
    "Mocha runs no tests": options.dryRun,
  });
  isDeclined = !job.take("Mocha", unsupported);
  return !isDeclined;
}

/** @param {any} runner */
function reportEndOnExit(runner) {
  let hasEnded = false;
  let isExplained = true;
  runner.on("end", () => (hasEnded = true));
  runner.on("fail", (/** @type {any} */ failed, /** @type {any} */ error) => {
    // A hook, or an error that nothing has caught, may fail on account of any test.
    if (failed.type !== "test" || !failed.file || error?.uncaught) isExplained = false;
  });
  process.on("uncaughtExceptionMonitor", () => (isExplained = false));
  process.on("exit", () => hasEnded && job.say({ end: true, explained: isExplained }));
}

/**
 * @param {any} mocha
 * @param {() => any} run
 */
function runInParallel(mocha, run) {
  if (!take(mocha.options)) return run();
  mocha.files = job.narrow(mocha.files, (file) => [file, ""]);
  const runner = run();
  reportEndOnExit(runner);
  return runner;
}

/**
 * @param {any} mocha Its files are loaded.
 * @param {() => any} run
 */
function runInThisProcess(mocha, run) {
  if (!isWorker && mocha.suite.hasOnly()) {
    modules.leave();
    job.say({ declined: "a test is marked with .only" });
    return run();
  }
  const runner = tests.run(mocha, isWorker, run);
  if (isWorker) runner.prependListener("end", () => (isBusy = false));
  else reportEndOnExit(runner);
  return runner;
}

/** @param {any} Mocha */
function followMocha(Mocha) {
  /** @type {unknown} */
  let loaded;
  around(Mocha.prototype, "loadFilesAsync", async (proceed, _, mocha) => {
    if (isBusy) return proceed();
    isBusy = true;
    if (!isWorker && !take(mocha.options)) return proceed();
    try {
      await tests.load(mocha, isWorker, proceed);
    } catch (error) {
      isBusy = !isWorker;
      throw error;
    }
    loaded = mocha;
  });
  around(Mocha.prototype, "run", (proceed, _, mocha) => {
    if (mocha === loaded) {
      loaded = undefined;
      return runInThisProcess(mocha, proceed);
    }
    if (isBusy || isWorker || !mocha.options.parallel) return proceed();
    isBusy = true;
    return runInParallel(mocha, proceed);
  });
}

/**
 * @param {() => unknown} collect
 * @param {any[]} given
 */
function search(collect, [{ spec = [], extension = [] } = {}]) {
  if (isBusy) return collect();
  for (const each of extension) marks.finds(`*${each.replace(/^\.?/, ".")}`);
  for (const each of spec) if (/[*?{[(]/.test(each)) namePatterns(each).forEach(marks.finds);
  marks.workFor(marks.SEARCH);
  try {
    return collect();
  } finally {
    marks.workFor(marks.SHARED);
  }
}

/** @param {string} folder */
function followLoading(folder) {
  const followed = new WeakSet();
  around(Module, "_load", (proceed, [request, parent]) => {
    const exported = proceed();
    if (!parent?.filename?.startsWith(`${folder}/lib/`) || typeof exported !== "function")
      return exported;
    if (/\/collect-files(\.c?js)?$/.test(request)) {
      const owner = { exported };
      around(owner, "exported", search);
      return owner.exported;
    }
    if (exported.prototype?.loadFilesAsync && !followed.has(exported)) {
      followed.add(exported);
      followMocha(exported);
    }
    return exported;
  });
}

function join() {
  // A script of that name may go on to start the real one.
  const installation = installationOf(process.argv[1]);
  if (!installation) return;
  const { folder, version } = installation;
  job.hideFromTests();
  const unknown = job.unknownVersion("Mocha", version, KNOWN_VERSIONS);
  if (unknown) return void job.take("Mocha", unknown);

  // With an option for Node, Mocha starts itself again.
  around(ChildProcess.prototype, "spawn", (proceed, [options]) => {
    const script = options.args.find((/** @type {string} */ word) => word.startsWith(folder));
    const isOwn = !isWorker && !isDeclined && OWN_SCRIPT.test(script?.slice(folder.length) ?? "");
    const isByTest = isBusy && script?.includes("/lib/cli/");
    return isOwn && !isByTest
      ? proceed(withPlugins(options, `TESTWAKE_UNITS=${job.folder}`))
      : proceed();
  });
  followLoading(folder);
  if (!job.isAlone) modules.follow(folder);
}

module.exports = { join };
