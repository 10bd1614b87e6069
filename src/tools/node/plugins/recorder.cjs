// Records which parts of JavaScript modules run in this thread, by probes in their text.
//
// An adapter gives each module to `instrument` on its way to the engine, and calls `report` when a
// unit has ended. It must not where coverage is taken, which counts by offsets in the text.
"use strict";

const util = require("node:util");
const { runInContext, runInThisContext } = require("node:vm");
const job = require("./job.cjs");
const { plain } = require("./marks.cjs");
const probes = require("./probes.cjs");
const { watch } = require("./recorder_sight.cjs");
const { before } = require("./wrapping.cjs");

// The first two bodies of every outline.
const [ITS_EXPORTS, EVERY_EXPORT] = [0, 1];
const Bytes = Uint8Array;

/**
 * @typedef {object} Script
 * @property {Set<string>} ids Of its outline in the journal.
 * @property {import("./outline.cjs").Plan} plan
 * @property {Uint8Array} ran
 * @property {string} text With probes.
 * @property {string[]} [lines] Of that text.
 * @property {number} start
 * @property {Set<Script>} imports
 */

/** @type {Map<string, Script>} By the name of its array. */
const scripts = new Map();
/** @type {Map<string, Script>} By the name that V8 has for it. */
const byFilename = new Map();
/** @type {WeakMap<object, { names: Set<string>, next: Uint8Array[] }>} Each realm's arrays. */
const realms = new WeakMap();
/** @type {(() => boolean)[]} */
let watches = [];

const fresh = () => ({
  /** @type {Set<Script>} */ loaded: new Set(),
  /** @type {Set<Script>} */ sources: new Set(),
  /** @type {Set<Script>} */ places: new Set(),
  /** @type {Set<Script>} In stacks that only the runner is known to have read. */
  placesForRunner: new Set(),
  usesEveryExport: false,
});
let seen = fresh();

/** @type {import("./recorder_sight.cjs").Watcher} */
const watcher = {
  lineOf(file, line) {
    const script = byFilename.get(file);
    if (!script) return undefined;
    script.lines ??= script.text.split(/\r\n|[\n\r\u2028\u2029]/);
    return { text: script.lines[line - 1] ?? "", start: line === 1 ? script.start : 0 };
  },
  sawSource(text, isNeeded) {
    const script = scripts.get(probes.arrayNameIn(text) ?? "");
    if (script) return void (seen.sources.has(script) || (isNeeded() && seen.sources.add(script)));
    // Only a class can be without a probe.
    if (!text.startsWith("class")) return;
    for (const each of scripts.values()) if (each.text.includes(text)) seen.sources.add(each);
  },
  sawStack(files, isRunner) {
    const found = files?.flatMap((file) => byFilename.get(file) ?? []) ?? scripts.values();
    for (const script of found) (isRunner ? seen.placesForRunner : seen.places).add(script);
  },
};

/**
 * @param {string} code
 * @param {object} [context]
 */
const evaluate = (code, context) =>
  context ? runInContext(code, context) : runInThisContext(code);

/**
 * Starts to watch a realm, if it has not yet.
 * @param {object} [context] Of node:vm.
 */
function enter(context) {
  let arrays = realms.get(context ?? globalThis);
  if (arrays) return arrays;
  if (context) enter();
  else before(util, "getCallSites", () => watcher.sawStack(undefined, false));
  arrays = { names: new Set(), next: evaluate("const $twNext = []; $twNext", context) };
  realms.set(context ?? globalThis, arrays);
  // A test may have replaced the globals.
  const intrinsics = `({ Function: (() => {}).constructor, Error: (() => {
    try { null.x; } catch (error) { return Object.getPrototypeOf(error.constructor); } })() })`;
  // An earlier context has ended, and must not be kept in memory.
  watches = [...watches.slice(0, 1), watch(evaluate(intrinsics, context), watcher)];
  return arrays;
}

/**
 * Call it each time that the module is about to be evaluated.
 * @param {string} code What was outlined. Comments may have been added at its end.
 * @param {object} given
 * @param {string} given.key From `outlined`, as is the plan.
 * @param {import("./outline.cjs").Plan} given.plan
 * @param {string[]} given.ids From `job.outline`.
 * @param {string} given.filename As stack traces have it.
 * @param {object} [given.context] Of node:vm, if the module runs in one.
 * @param {number} [given.start] The column, from 0, that stack traces give the code's start.
 * @returns {Script} Its `text` is to be run in place of the code.
 */
function instrument(code, { key, plan, ids, filename, context, start = 0 }) {
  const array = probes.arrayNameOf(key);
  const text = probes.withProbes(code, plan.probes, array);
  /** @type {Script} */
  const script = scripts.get(array) ?? {
    ...{ ids: new Set(), plan, text, start, imports: new Set() },
    ran: new Bytes(plan.bodies),
  };
  script.text = text;
  for (const id of ids) script.ids.add(id);
  scripts.set(array, script);
  byFilename.set(filename, script);
  seen.loaded.add(script);
  const arrays = enter(context);
  if (!arrays.names.has(array)) {
    // As a constant, it is quicker to reach from optimised code.
    arrays.next[0] = script.ran;
    evaluate(`const ${array} = $twNext[0];`, context);
    arrays.names.add(array);
  }
  return script;
}

/**
 * Says that code without probes, such as the runner's, may use what a module exports.
 * @param {Script} [script] Without it, what any module does.
 */
function expose(script) {
  if (script) script.ran[ITS_EXPORTS] = 1;
  else seen.usesEveryExport = true;
}

/**
 * Says that one module imports another as it loads, which shows cycles.
 * @param {Script} importer
 * @param {Script} imported
 */
const link = (importer, imported) => void importer.imports.add(imported);

/**
 * Tarjan's search for strongly connected components.
 * @param {Iterable<Script>} roots
 */
function inCycles(roots) {
  /** @type {Set<Script>} */
  const found = new Set();
  /** @type {Map<Script, number>} */
  const lowest = new Map();
  /** @type {Script[]} */
  const open = [];
  /** @type {(script: Script) => number} */
  const visit = (script) => {
    const known = lowest.get(script);
    if (known !== undefined) return known;
    const at = open.push(script) - 1;
    lowest.set(script, at);
    const low = Math.min(at, ...[...script.imports].map(visit));
    lowest.set(script, low);
    if (low < at) return low;
    const component = open.splice(at);
    for (const each of component) {
      lowest.set(each, Infinity);
      if (component.length > 1) found.add(each);
    }
    return Infinity;
  };
  for (const root of roots) visit(root);
  return found;
}

/**
 * What has been loaded and has run since the last call, as lines for the journal.
 * @param {string} context The one that they are for.
 */
function take(context) {
  const { loaded, sources, places, placesForRunner, usesEveryExport } = seen;
  seen = fresh();
  /** @type {Map<Script, number[]>} */
  const ran = new Map();
  let readsStack = false;
  for (const script of scripts.values()) {
    const flags = script.ran;
    if (usesEveryExport) flags[EVERY_EXPORT] = 1;
    const parts = [];
    for (let at = flags.indexOf(1); at >= 0; at = flags.indexOf(1, at + 1)) parts.push(at);
    const isSeen = [loaded, sources, places].some((each) => each.has(script));
    if (parts.length === 0 && !isSeen) continue;
    readsStack ||= script.plan.stackReaders.some((at) => at < 0 || flags[at] === 1);
    ran.set(script, parts);
    flags.fill(0);
  }
  // A stack is formatted once, so a later reader goes unnoticed.
  if (readsStack) for (const script of placesForRunner) places.add(script);
  const mocks = [...ran.keys()].some((script) => script.plan.mocks);
  /** @type {(among: Iterable<Script>, more?: object) => object[]} */
  const line = (among, more) => {
    const entries = [...among].flatMap((script) =>
      [...script.ids].map((id) => [id, ran.get(script)?.join(" ") ?? ""]),
    );
    return entries.length > 0
      ? [{ context: plain(context), ran: Object.fromEntries(entries), ...more }]
      : [];
  };
  const strict = mocks ? new Set(loaded) : inCycles(loaded);
  const isBlind = !watches.every((holds) => holds());
  return [
    ...line([...ran.keys()].filter((script) => !strict.has(script))),
    ...line(strict, { strict: true }),
    ...line(isBlind ? scripts.values() : places, { positions: true }),
    ...line(sources, { bytes: "a test reads the source of a function in it" }),
  ];
}

/** @param {string} context */
const report = (context) => job.say(...take(context));

/** Coverage and debuggers need the text as it is. */
function mayRecord() {
  const isDebugged = process.features.inspector && require("node:inspector").url();
  const isFrozen = Object.isFrozen(Error);
  return job.wantsCode && !isDebugged && !isFrozen && !process.env.NODE_V8_COVERAGE;
}

/** The scripts that have been loaded since the last report. */
const loadedScripts = () => seen.loaded;

module.exports = { enter, expose, instrument, link, loadedScripts, mayRecord, report, take };
