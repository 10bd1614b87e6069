// Watches the two ways in which a program sees its own text: a function's source, and the places in
// a stack trace. Both are shown as they would be without probes.
"use strict";

const { columnWithoutProbes, withoutProbes } = require("./probes.cjs");

const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
const { captureStackTrace } = Error;
const MainError = Error;
// These read a stack only to report on it, or to find the file that called them.
const RUNNER =
  /\/node_modules\/(@?vitest|vite|vite-node|chai|tinyspy|@jest|jest-[\w-]+|expect|stack-utils)\//;

/**
 * @typedef {object} Watcher
 * @property {(file: string, line: number) => { text: string, start: number } | undefined} lineOf A
 *   line of a script with probes, counted from 1, and the column that V8 gives its start.
 * @property {(text: string, isNeeded: () => boolean) => void} sawSource
 * @property {(files: string[] | undefined, isRunner: boolean) => void} sawStack Undefined for any.
 */

let isCapturing = false;
let wasAsked = false;

/**
 * The frames that have led here. While V8 has a stack formatted, it formats any other by itself.
 * @returns {{ frames: string[], isFormatting: boolean }}
 */
function capture() {
  const { stackTraceLimit } = MainError;
  const holder = { stack: "" };
  [isCapturing, wasAsked] = [true, false];
  Reflect.set(MainError, "stackTraceLimit", 12);
  try {
    captureStackTrace(holder);
    return { frames: String(holder.stack).split("\n").slice(1), isFormatting: !wasAsked };
  } finally {
    Reflect.set(MainError, "stackTraceLimit", stackTraceLimit);
    isCapturing = false;
  }
}

/** @param {string[]} frames */
const readerAmong = (frames) =>
  frames.find((frame) => !/[( ]node:|<anonymous>\)$|\/recorder\w*\.cjs:/.test(frame)) ?? "";

/**
 * @param {NodeJS.CallSite} site
 * @param {Watcher} watcher
 */
function siteWithoutProbes(site, watcher) {
  const file = site.getFileName() ?? "";
  /** @type {(line: number | null, column: number | null) => number | null} */
  const plain = (line, column) => {
    const found = line && column ? watcher.lineOf(file, line) : undefined;
    if (!found || !column) return column;
    return columnWithoutProbes(found.text, column - 1 - found.start) + 1 + found.start;
  };
  const [line, probed] = [site.getLineNumber(), site.getColumnNumber()];
  const column = plain(line, probed);
  if (column === probed) return site;
  /** @type {any} */
  const any = site;
  /** @type {Record<string | symbol, unknown>} */
  const replaced = {
    __proto__: null,
    getColumnNumber: () => column,
    getEnclosingColumnNumber: () =>
      plain(any.getEnclosingLineNumber(), any.getEnclosingColumnNumber()),
    toString: () => String(site).replace(/\d+(\)?)$/, `${column}$1`),
  };
  return new Proxy(site, {
    get: (_, key) =>
      replaced[key] ?? (typeof any[key] === "function" ? any[key].bind(site) : any[key]),
  });
}

/**
 * What Node does where nothing is set, as in its older versions.
 * @param {any} error
 * @param {NodeJS.CallSite[]} sites
 */
function formatAsNode(error, sites) {
  const isNodes = Object.getOwnPropertySymbols(error).some(
    (symbol) => symbol.description === "kIsNodeError",
  );
  const heading = isNodes
    ? `${error.name} [${error.code}]: ${error.message}`
    : apply(MainError.prototype.toString, error, []);
  return [heading, ...sites.map(String)].join("\n    at ");
}

/**
 * Node looks `prepareStackTrace` up whenever a stack is first read. Any other look gets what was set.
 * @param {any} RealmError
 * @param {Watcher} watcher
 * @returns {() => boolean} Whether the watch still holds.
 */
function watchStacks(RealmError, watcher) {
  const before = getOwnPropertyDescriptor(RealmError, "prepareStackTrace");
  if (before && !("value" in before)) return () => false;
  let value = before?.value;
  const get = () => {
    if (isCapturing) return void (wasAsked = true);
    // Node goes on to the main realm's.
    if (typeof value !== "function" && RealmError !== MainError) return value;
    const { frames, isFormatting } = capture();
    if (!isFormatting) return value;
    const reader = readerAmong(frames);
    const format = typeof value === "function" ? value : formatAsNode;
    return (/** @type {unknown} */ error, /** @type {NodeJS.CallSite[]} */ sites) => {
      if (!reader.includes(__dirname) || !/ (callers|framesAbove) /.test(reader)) {
        const files = sites.map((site) => site.getFileName() ?? site.getEvalOrigin() ?? "");
        watcher.sawStack(files, RUNNER.test(reader));
      }
      const plain = sites.map((site) => siteWithoutProbes(site, watcher));
      return apply(format, RealmError, [error, plain]);
    };
  };
  /** @type {(this: unknown, given: unknown) => void} */
  function set(given) {
    const own = { value: given, writable: true, enumerable: true, configurable: true };
    if (this === RealmError) value = given;
    else defineProperty(Object(this), "prepareStackTrace", own);
  }
  const { enumerable = false } = before ?? {};
  defineProperty(RealmError, "prepareStackTrace", { get, set, enumerable, configurable: true });
  return () => getOwnPropertyDescriptor(RealmError, "prepareStackTrace")?.get === get;
}

/**
 * @param {any} prototype A realm's `Function.prototype`.
 * @param {Watcher} watcher
 */
function watchSources(prototype, watcher) {
  const original = prototype.toString;
  // Vitest reads which fixtures a test takes, and the outline has its parameters.
  const isNeeded = () => !/ getUsedProps /.test(readerAmong(capture().frames));
  /** @type {Function} */
  const watched = new Proxy(original, {
    apply(_, self) {
      const text = apply(original, self === watched ? original : self, []);
      watcher.sawSource(text, isNeeded);
      return withoutProbes(text);
    },
  });
  Reflect.set(prototype, "toString", watched);
  return prototype.toString === watched;
}

/**
 * @param {{ Error: unknown, Function: any }} realm
 * @param {Watcher} watcher
 * @returns {() => boolean} Whether nothing can have been seen unnoticed.
 */
function watch(realm, watcher) {
  const seesSources = watchSources(realm.Function.prototype, watcher);
  const seesStacks = watchStacks(realm.Error, watcher);
  return () => seesSources && seesStacks();
}

module.exports = { watch };
