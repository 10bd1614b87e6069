// Says whose reads are whose in a process whose test files share their modules.
//
// Each module of the repository is a context. It has its own file, needs what it requires or
// imports, and has whatever is read while one of its functions is on the stack, since it may keep
// that for a later test. Modules are resolved and loaded for `serving`, so the rest is shared.
"use strict";

const { ChildProcess } = require("node:child_process");
const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { isAbsolute } = require("node:path");
const { pathToFileURL } = require("node:url");
const { isModuleNamespaceObject } = require("node:util").types;
const { importsOf } = require("./imports.cjs");
const job = require("./job.cjs");
const manifests = require("./manifests.cjs");
const marks = require("./marks.cjs");
const state = require("./process_state.cjs");
const { around, before, beforeFileCalls, framesAbove } = require("./wrapping.cjs");

const EVERY_MODULE = "an import that may lead anywhere";
const KEEPS_NOTHING = /^node:|^$|\/node_modules\/(graceful-fs|fs-extra|universalify)\//;

/** @type {Set<string>} */
const known = new Set();
/** @type {Set<string>} Those whose imports have been followed. */
const scanned = new Set();
/** @type {Set<string>} What Node has read as an ES module, or for one. */
const imported = new Set();
/** @type {Set<string>} The repository's packages that are imported by name. */
const packages = new Set();
/** @type {Set<string>} The ES modules whose exports are watched. */
const namespaces = new Set();
/** @type {string[]} The modules that are being required, outermost first. */
const loading = [];
let mochaFolder = "";
let testFile = "";
// The test or hook that is running, or the file that is being loaded.
let user = marks.SHARED;
// A test may be the first to import a module, for all that come later.
let importsAnything = false;
let isLookingForItself = false;

/** @param {string} file */
const isOwn = (file) => isAbsolute(file) && !file.includes("/node_modules/");

/** @param {string} file */
const contextOf = (file) => `module ${job.nameOf(file)}`;

/** @param {string} file */
function meet(file) {
  if (!known.has(file)) {
    known.add(file);
    marks.claim("read", contextOf(file), file);
  }
  return contextOf(file);
}

/**
 * @template Result
 * @param {() => Result} work
 */
function serving(work) {
  const earlier = marks.current();
  if (earlier === marks.SERVING || earlier === marks.SEARCH) return work();
  marks.workFor(marks.SERVING);
  try {
    return work();
  } finally {
    marks.workFor(earlier);
  }
}

/**
 * Node tells nobody of an import, unless hooks change how it loads. So the text has to.
 * @param {string} start
 */
function followImports(start) {
  const pending = [start];
  for (const file of pending) {
    if (scanned.has(file)) continue;
    scanned.add(file);
    const cached = require.cache[file];
    isLookingForItself = true;
    const found = serving(() =>
      importsOf(file, !cached || isModuleNamespaceObject(cached.exports)),
    );
    isLookingForItself = false;
    for (const each of found.files.filter(isOwn)) {
      marks.need(meet(file), meet(each));
      pending.push(each);
    }
    for (const folder of found.packages) {
      packages.add(folder);
      marks.need(meet(file), `package ${job.nameOf(folder)}`);
    }
    if (found.hasUnknown) marks.need(meet(file), EVERY_MODULE);
    importsAnything ||= found.hasUnknown;
  }
}

/** Gives a place to the modules that no import in the text has led to. */
function settleImports() {
  for (const file of imported) {
    const isInPackage = [...packages].some((folder) => file.startsWith(`${folder}/`));
    if (!known.has(file) && !isInPackage) marks.need(marks.SHARED, meet(file));
    meet(file);
    followImports(file);
  }
  for (const folder of packages) {
    const inside = [...known].filter((file) => file.startsWith(`${folder}/`));
    // A loader's thread reads out of sight.
    const needed = manifests.seesAllReads() ? inside.map(contextOf) : [EVERY_MODULE];
    for (const context of needed) marks.need(`package ${job.nameOf(folder)}`, context);
  }
  if (importsAnything || packages.size > 0)
    for (const file of known) marks.need(EVERY_MODULE, contextOf(file));
}

/**
 * The contexts that may keep what is being read.
 * @param {{ file: string }[]} frames
 */
function keepersIn(frames) {
  const end = frames.findIndex(({ file }) => file.startsWith("node:internal/modules/"));
  const files = frames
    .slice(0, end < 0 ? undefined : end)
    .map(({ file }) => file)
    .filter((file) => !KEEPS_NOTHING.test(file) && !file.startsWith(`${mochaFolder}/lib/`));
  // The outermost is the test itself.
  if (user.startsWith("unit ") && end < 0 && files.at(-1) === testFile) files.pop();
  return files.map((file) =>
    known.has(file) || imported.has(file) ? contextOf(file) : marks.SHARED,
  );
}

/**
 * @param {import("./marks.cjs").Way} way
 * @param {string} file
 */
function noteFileCall(way, file) {
  if (isLookingForItself || !isOwn(file) || file === loading.at(-1)) return;
  if (marks.current() === marks.SEARCH || file.startsWith(job.folder)) return;
  const frames = framesAbove();
  const nearest = frames.find((each) => !/^node:(?!internal\/modules\/)/.test(each.file))?.file;
  if (nearest?.startsWith("node:internal/modules/")) {
    if (way !== "read") return;
    imported.add(file);
    if (user === marks.SHARED) marks.need(marks.SHARED, contextOf(file));
    return;
  }
  // A compiler's hook looks for modules, and for its settings.
  const isByLoader = loading.length > 0 && nearest && !isOwn(nearest);
  if (isByLoader && (way === "probe" || manifests.hasMeaning(file))) return;
  for (const context of [user, ...keepersIn(frames)]) marks.claim(way, context, file);
}

/**
 * @param {() => unknown} load
 * @param {any[]} given
 */
function noteRequire(load, [request, parent, isMain]) {
  if (Module.isBuiltin(request)) return state.watch(request.replace(/^node:/, ""), load());
  const from = parent?.filename ?? "";
  if (!isOwn(from) && from && !isAbsolute(request) && marks.current() === marks.SERVING)
    return load();
  return serving(() => {
    let exported;
    try {
      return (exported = load());
    } finally {
      const file = resolved(request, parent, isMain);
      if (isOwn(file)) noteEdge(from, file);
      if (isOwn(file)) state.watch(job.nameOf(file), exported, true);
      else if (isOwn(from)) state.watch(request, exported);
    }
  });
}

/**
 * @param {string} from Empty where Node loads a CommonJS module for an import.
 * @param {string} file
 */
function noteEdge(from, file) {
  if (!from && user !== marks.SHARED) return void imported.add(file);
  if (isOwn(from)) {
    if (!known.has(from)) imported.add(from);
    marks.need(contextOf(from), meet(file));
  }
  if (user === marks.SHARED || (!isOwn(from) && file !== testFile))
    marks.need(marks.SHARED, meet(file));
  followImports(file);
}

/**
 * @param {...unknown} given
 * @returns {string} Empty if a mock has answered for a module that does not exist.
 */
function resolved(...given) {
  try {
    return /** @type {any} */ (Module)._resolveFilename(...given);
  } catch {
    return "";
  }
}

/** @param {string} folder Mocha's own. */
function follow(folder) {
  mochaFolder = folder;
  around(Module, "_load", noteRequire);
  around(Module.prototype, "load", (proceed, [file]) => {
    loading.push(file);
    if (isOwn(file) && marks.current() === marks.SERVING && require.cache[file]?.parent) meet(file);
    try {
      return proceed();
    } finally {
      loading.pop();
    }
  });
  beforeFileCalls(noteFileCall);
  manifests.askForContext((file) => (file === loading.at(-1) ? contextOf(file) : undefined));
  // A module may keep what a program prints.
  const noteSpawn = () => keepersIn(framesAbove()).forEach((keeper) => marks.need(keeper, user));
  before(ChildProcess.prototype, "spawn", noteSpawn);
  for (const name of ["spawnSync", "execSync", "execFileSync"])
    before(require("node:child_process"), name, noteSpawn);
  Module.syncBuiltinESMExports();
}

/** @param {string} file */
function beginFile(file) {
  testFile = serving(() => realpathSync.native(file));
  user = meet(testFile);
  marks.need(contextOf(file), user);
  marks.workFor(marks.SERVING);
}

/** @param {string} file */
function endFile(file) {
  followImports(testFile);
  return contextOf(file);
}

/**
 * @param {string} context
 * @param {string} [file]
 */
function enter(context, file = "") {
  [user, testFile] = [context, file];
  const next = importsAnything && context !== marks.SHARED ? marks.SERVING : context;
  marks.workFor(next);
}

function leave() {
  if (!mochaFolder) return;
  settleImports();
  enter(marks.SHARED);
}

/** An ES module's exports cannot be replaced, but the objects among them can be changed. */
async function watchNamespaces() {
  for (const file of imported) {
    const isEvaluated = known.has(file) && !require.cache[file] && /\.m?[jt]s$/.test(file);
    if (!isEvaluated || namespaces.has(file)) continue;
    namespaces.add(file);
    state.watch(job.nameOf(file), await import(pathToFileURL(file).href).catch(() => {}), true);
  }
}

module.exports = { beginFile, contextOf, endFile, enter, follow, leave, watchNamespaces };
