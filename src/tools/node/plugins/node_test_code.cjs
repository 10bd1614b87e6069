// Puts probes into the modules of one file of `node --test`, in the process that runs it.
//
// Only what Node's own loaders read and run unchanged gets probes. A file that goes through a hook,
// such as that of tsx, counts by its bytes.
"use strict";

const channels = require("node:diagnostics_channel");
const fs = require("node:fs");
/** @type {any} */
const Module = require("node:module");
const { dirname, resolve } = require("node:path");
const { pathToFileURL } = require("node:url");
const { Loads, asker, followOtherUses, isSource, loaderOf } = require("./code_loads.cjs");
const imports = require("./imports.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { VARIANT, codeIn } = require("./node_test_sources.cjs");
const { outlined } = require("./outline_store.cjs");
const recorder = require("./recorder.cjs");
const units = require("./single_units.cjs");
const { around, before, callers, framesAbove, pathIn } = require("./wrapping.cjs");

// Taken now, since tests replace them with fakes.
const { readFileSync, writeFileSync } = fs;
const { setImmediate } = globalThis;

const LOADER = /^node:internal\/modules\//;
const stripsTypes = /** @type {any} */ (process.features).typescript === "strip";
const ENDING = stripsTypes ? /\.[cm]?[jt]s$/ : /\.[cm]?js$/;
// How many turns a listener for the exit may wait for promises.
const LAST_TURNS = 100;

const loads = new Loads(marks.inherited);
/** @type {Map<string, string>} What the loaders have read. */
const texts = new Map();
/** @type {Map<string, string[]>} What each ES module with probes imports. */
const specifiers = new Map();
/** @type {Set<any>} The CommonJS modules that have required anything. */
const parents = new Set();
let isProbing = true;
/** @type {boolean} Code without probes may have come by any module. */
let hasUnseenImports = false;

function stopProbing() {
  isProbing = false;
  hasUnseenImports = true;
}

/**
 * Undefined if Node will not run the text in that format, or it cannot be outlined.
 * @param {string} file
 * @param {string} text
 * @param {(format: string) => boolean} fits
 */
function withProbes(file, text, fits) {
  try {
    const { code, format } = codeIn(file, text);
    const made = isProbing && fits(format) ? outlined(code, { format }) : undefined;
    if (!made?.plan) return undefined;
    const { key, plan, path } = made;
    const ids = [job.outline(path, file, VARIANT, loaderOf(file), { reader: process.execPath })];
    if (format === "module") specifiers.set(file, plan.imports);
    const filename = format === "module" ? pathToFileURL(file).href : file;
    return loads.withProbes(file, code, { key, plan, ids, filename });
  } catch {
    return undefined;
  }
}

/**
 * @param {string} file
 * @param {string} by The part of Node that reads it.
 * @param {() => string | Buffer} read
 */
function readForLoader(file, by, read) {
  const content = loads.readAsLoader(file, read);
  const text = content.toString();
  if ((texts.get(file) ?? text) !== text) loads.byBytes.add(file);
  texts.set(file, text);
  // Node looks for a CommonJS module's exports in its text, so that gets its probes later.
  if (by !== "node:internal/modules/esm/load") return content;
  const probed = withProbes(file, text, (format) => format === "module");
  return probed === undefined ? content : Buffer.from(probed);
}

/**
 * @param {string} file
 * @param {unknown} content
 */
function noteInstalled(file, content) {
  if (hasUnseenImports || !/\/node_modules\/.*\.[cm]?js$/.test(file)) return;
  hasUnseenImports = imports.mayLeadToLinked(file, String(content));
}

/** @param {string} file */
const loaderThatReads = (file) => {
  const by = isProbing && isSource(file) && ENDING.test(file) ? asker() : "";
  return LOADER.test(by) ? by : "";
};

function followReads() {
  around(fs, "readFileSync", (proceed, [given]) => {
    const file = pathIn(given);
    const by = loaderThatReads(file);
    if (by) return readForLoader(file, by, proceed);
    const content = proceed();
    noteInstalled(file, content);
    return content;
  });
  around(fs.promises, "readFile", (proceed, [given]) => {
    const file = pathIn(given);
    const by = loaderThatReads(file);
    if (!by) {
      const content = proceed();
      if (given instanceof URL) content.then(noteInstalled.bind(null, file), () => {});
      return content;
    }
    // Another thread's read could not be told from a test's.
    const turn = new Promise((next) => setImmediate(next));
    return turn.then(() => readForLoader(file, by, () => readFileSync(file)));
  });
  // Before Node 24, a failed `assert` quotes the file from the column that V8 gives.
  around(fs, "openSync", (proceed, [given, ...rest]) => {
    const script = loads.scripts.get(pathIn(given));
    if (!script || !callers(6).includes("at getErrMessage (node:")) return proceed();
    loads.byBytes.add(pathIn(given));
    const copy = `${job.folder}/probed-${process.pid}`;
    writeFileSync(copy, script.text);
    return proceed(copy, ...rest);
  });
}

function followCommonJs() {
  const ways = () => [
    ...[Module.prototype._compile, Module.wrap, Module.wrapper.join()],
    ...Object.values(Module._extensions),
  ];
  around(Module.prototype, "_compile", (proceed, [text, file, given, ...rest], module) => {
    const now = ways();
    const isByNode = !Object.hasOwn(module, "_compile") && own.every((way, at) => way === now[at]);
    /** @param {string} format */
    const fits = (format) => !/^(module|commonjs)/.test(given) || given.startsWith(format);
    const probed = isByNode && text === texts.get(file) ? withProbes(file, text, fits) : undefined;
    if (probed !== undefined) return proceed(probed, file, given, ...rest);
    if (isSource(String(file))) {
      loads.byBytes.add(file);
      hasUnseenImports = true;
    }
    return proceed();
  });
  const own = ways();
  before(Module, "_load", (request, parent) => {
    if (!parent || Module.isBuiltin(request)) return;
    parents.add(parent);
    // A helper may require in another module's name.
    if (!hasUnseenImports && loads.scripts.has(parent.filename))
      hasUnseenImports = !isCalledFrom(parent.filename);
  });
}

/** @param {string} file */
const isCalledFrom = (file) =>
  framesAbove().find((frame) => !/^node:|^$/.test(frame.file))?.file === file;

const requiresFromOutside = () =>
  Object.keys(Module._cache).some(
    (file) => !isSource(file) && !file.includes("/node_modules/") && !file.startsWith(__dirname),
  );

function noteImports() {
  for (const { filename, children = [] } of parents)
    for (const child of children) loads.noteImport(filename, String(child.filename));
  const all = [...loads.scripts.keys()];
  for (const [file, written] of specifiers) {
    for (const specifier of written.filter((each) => !Module.isBuiltin(each))) {
      const exact = specifier.startsWith(".") ? resolve(dirname(file), specifier) : "";
      if (loads.scripts.has(exact) || exact.endsWith(".json")) {
        loads.noteImport(file, exact);
        continue;
      }
      const folder = exact ? "" : imports.packageOf(specifier, file);
      if (folder.includes("/node_modules/")) continue;
      // It may be a link, or a module that Node has read out of this plug-in's sight.
      hasUnseenImports ||= exact !== "";
      for (const each of all) if (each.startsWith(`${folder}/`)) loads.noteImport(file, each);
    }
  }
  const isProbed = (/** @type {string} */ file) => loads.scripts.has(file);
  hasUnseenImports ||= ![...loads.read].every(isProbed) || !loads.scripts.has(process.argv[1]);
  if (hasUnseenImports) recorder.expose();
}

/**
 * @param {string} unit
 * @param {ReturnType<typeof units.testsOf>} tests
 */
function reportOnExit(unit, tests) {
  const report = () => {
    noteImports();
    loads.settle();
    if (hasUnseenImports || requiresFromOutside()) tests?.tangle();
    units.finish(tests, loads.context);
    job.say(...recorder.take(loads.context), { unit, code: true });
  };
  // Other listeners may yet run code.
  process.on("exit", async () => {
    for (let turn = 0; turn < LAST_TURNS; turn++) await undefined;
    report();
  });
  before(process, "reallyExit", report);
}

/** @param {string} unit */
function join(unit) {
  // What came first may have put hooks in place.
  const isFirst = Object.keys(Module._cache).every((file) => file.startsWith(__dirname));
  if (!isFirst || !recorder.mayRecord()) return;
  for (const name of ["register", "registerHooks"]) before(Module, name, stopProbing);
  // A thread works for whoever this one does at that moment.
  channels.subscribe("worker_threads", stopProbing);
  followReads();
  followCommonJs();
  followOtherUses(() => loads, LOADER);
  const tests = units.testsOf(unit);
  if (tests) require("./node_test_single.cjs").follow(tests);
  reportOnExit(unit, tests);
}

module.exports = { join };
