// Tells what tests read of package.json from what Node and the runner read there.
//
// Node and the runner heed only some fields, so a new version number need not run every test. The
// tracer cannot tell the two apart within one process. So this claims every read of such a file
// that is not known to be the runner's own. Once code may read in a way that is out of its sight,
// it says so, and all further reads of the process count in full.
"use strict";

const channels = require("node:diagnostics_channel");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { dirname, resolve } = require("node:path");
const marks = require("./marks.cjs");
const { around, before, framesAbove, isStartingOwnWorker, pathIn } = require("./wrapping.cjs");

const NEWEST_KNOWN_NODE = 26;
// As is_claimed_by_plugins in meanings.cpp.
const HAS_MEANING =
  /(^|\/)(package\.json|\.package-lock\.json|lock\.yaml|\.modules\.yaml|\.yarn-(state\.yml|integrity))$/;
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|pnpx|yarn|yarnpkg|corepack)(-cli|-\d[^/]*)?(\.[cm]?js)?$/;
const VARIABLE_PREFIX = "npm_package_";
// The readers that want only settings and entry points, each as "PACKAGE FUNCTION".
const OWN_READERS = new RegExp(
  `^(${[
    "(jest-(config|resolve|haste-map)|resolve|browserslist|@babel/core) .*",
    "(locate-path|find-up-simple|@istanbuljs/load-nyc-config|get-package-type) .*",
    "typescript (readFileWorker|readFile|statSync)",
    "mocha loadPkgRc",
    "vite (loadPackageData|findNearestPackageData|tryStatSync|hasWorkspacePackageJSON|search)",
    "vite (getLockfileHash|lookupFile|resolveServerOptions)",
    "(vitest|vite-node) (findNearestPackageData|lookupPackageScopeType)",
  ].join("|")})$`,
);
// These only pass a call on.
const GO_BETWEEN = /^node:(?!internal\/modules\/)|\/node_modules\/(graceful-fs|gensync)\/|^$/;
const MODULE_LOADER = /^node:internal\/modules\/|\/node_modules\/(jest-runtime|vite-node)\//;
// Native code that resolves or transforms one module at a time, for a runner.
const OWN_ADDONS = /\/node_modules\/(@rollup\/rollup-|@unrs\/resolver-|@rolldown\/binding-)/;

const manifestOfVariables =
  process.env.npm_package_json ?? (process.env.npm_package_name && nearestManifest());
/** @type {(file: string) => string | undefined} */
let contextOfReader = () => undefined;
let isRuntime = true;
let isPaused = false;
let hasRolldown = false;

function nearestManifest() {
  let folder = process.env.PNPM_SCRIPT_SRC_DIR ?? process.cwd();
  while (folder !== "/" && !fs.existsSync(`${folder}/package.json`)) folder = dirname(folder);
  return resolve(folder, "package.json");
}

/** @param {string} file */
const hasMeaning = (file) => HAS_MEANING.test(file);

/** @param {string} file */
function claim(file) {
  const context = contextOfReader(file) ?? marks.current();
  const isForNoUnit = context === marks.SERVING || context === marks.SEARCH;
  marks.claim("read", isForNoUnit ? marks.SHARED : context, file);
}

/** From now on, all that this process reads counts in full. */
function giveUp() {
  if (!isRuntime) return;
  isRuntime = false;
  marks.runtime(false);
  if (manifestOfVariables) marks.claim("read", marks.inherited, manifestOfVariables);
}

/** @param {string} file */
function packageOf(file) {
  return /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//.exec(file)?.[1];
}

/** A known reader is at work, and the project's own code has not asked it to read. */
function isRunnersOwnRead() {
  const frames = framesAbove().filter(({ file }) => !GO_BETWEEN.test(file));
  if (!frames[0] || !OWN_READERS.test(`${packageOf(frames[0].file)} ${frames[0].name}`))
    return false;
  const asker = frames.find(({ file }) => MODULE_LOADER.test(file) || !packageOf(file));
  return !asker || MODULE_LOADER.test(asker.file);
}

/** @param {unknown} given A path in any of its forms, or a descriptor. */
function noteRead(given) {
  const file = pathIn(given);
  if (!isPaused && hasMeaning(file) && !isRunnersOwnRead()) claim(resolve(file));
}

/**
 * A package manager hands fields of package.json to its scripts as variables.
 * @param {unknown} content
 */
function noteContent(content) {
  const isText = typeof content === "string" || Buffer.isBuffer(content);
  if (manifestOfVariables && isText && content.includes(VARIABLE_PREFIX))
    claim(manifestOfVariables);
}

function followFileCalls() {
  around(fs, "readFileSync", (proceed, [file]) => {
    noteRead(file);
    const content = proceed();
    noteContent(content);
    return content;
  });
  around(fs.promises, "readFile", (proceed, [file]) => {
    noteRead(file);
    const content = proceed();
    if (manifestOfVariables) content.then(noteContent, () => {});
    return content;
  });
  before(fs, "readFile", noteRead);
  before(fs, "openAsBlob", noteRead);
  // A file's size and time change with any field.
  for (const name of ["open", "copyFile", "stat", "lstat", "cp"]) {
    const listener = name === "cp" ? giveUp : noteRead;
    before(fs, name, listener);
    before(fs, `${name}Sync`, listener);
    before(fs.promises, name, listener);
  }
  syncBuiltinESMExports();
}

/**
 * The tracer takes esbuild's service for a part of this process. That holds while it only
 * transforms text or bundles Vite's configuration, whose files Vitest's adapter claims.
 * @param {import("node:child_process").ChildProcess} child
 */
function followEsbuild(child) {
  if (!child.spawnargs.includes("--ping")) return;
  before(child.stdin, "write", (bytes) => {
    const packet = Buffer.from(bytes).toString("latin1");
    const isForConfiguration = isVitest() && packet.includes("externalize-deps");
    if (packet.includes("\x07\0\0\0entries") && !isForConfiguration) giveUp();
  });
}

const isVitest = () => /\/vitest(\.mjs)?$/.test(process.argv[1] ?? "");

function followWaysAround() {
  channels.subscribe("worker_threads", () => isStartingOwnWorker() || giveUp());
  channels.subscribe("child_process", (/** @type {any} */ { process: child }) =>
    around(child, "spawn", (proceed) => {
      delete child.spawn;
      const outcome = proceed();
      followEsbuild(child);
      return outcome;
    }),
  );
  before(process, "dlopen", (_, file) => {
    const isRolldown = String(file).includes("/@rolldown/");
    hasRolldown ||= isRolldown;
    if (!OWN_ADDONS.test(file) || (isRolldown && !isVitest())) giveUp();
  });
  before(process, "binding", (name) => name === "fs" && giveUp());
  before(process, "emitWarning", (text) => String(text).startsWith("WASI") && giveUp());
}

function follow() {
  const isKnownNode = parseInt(process.versions.node, 10) <= NEWEST_KNOWN_NODE;
  // The tracer has its own rules for a package manager.
  if (PACKAGE_MANAGER.test(process.argv[1] ?? "")) return marks.runtime(false);
  if (!isKnownNode || !channels.subscribe) return giveUp();
  marks.runtime(true);
  noteContent(process.execArgv.join(" "));
  followFileCalls();
  followWaysAround();
}

/**
 * A bundler has read these in native code, and has made one module of them.
 * @param {string[]} files
 */
function claimBundled(files) {
  for (const file of files) {
    if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) fs.readFileSync(file);
  }
}

/** The project's own code is about to run where it could have Rolldown bundle anything. */
const expectBundling = () => hasRolldown && giveUp();

/** @param {(file: string) => string | undefined} answer Whose read this is, if it knows better. */
const askForContext = (answer) => void (contextOfReader = answer);

/**
 * For an adapter's read that stands for one of the runner's own.
 * @template Result
 * @param {() => Result} read
 */
function unclaimed(read) {
  isPaused = true;
  try {
    return read();
  } finally {
    isPaused = false;
  }
}

/** @param {string} file It is about to be read. */
const isOwnRead = (file) => hasMeaning(file) && isRunnersOwnRead();

const seesAllReads = () => isRuntime;

module.exports = {
  isOwnRead,
  seesAllReads,
  unclaimed,
  askForContext,
  claimBundled,
  expectBundling,
  follow,
  giveUp,
  hasMeaning,
};
