// Keeps account of the sources that one test file's loader reads, for Jest and node:test.
//
// The loader's read counts by the outline. Any other use of the file counts by its bytes, and so
// does a source that then runs without probes.
"use strict";

const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const recorder = require("./recorder.cjs");
const { before, framesAbove, pathIn } = require("./wrapping.cjs");

// Taken now, since tests replace them with fakes.
const { closeSync, openSync } = fs;

/** @typedef {ReturnType<typeof recorder.instrument>} Script */

/** @param {string} file */
const isSource = (file) => file.startsWith(`${job.root}/`) && !file.includes("/node_modules/");

/** @param {string} file */
const loaderOf = (file) => `module ${job.nameOf(file)}`;

/** The file of the code that has asked Node for something. Empty if no frame shows it. */
const asker = () =>
  framesAbove().find(({ file }) => !/^node:(?!internal\/modules\/)|\/graceful-fs\/|^$/.test(file))
    ?.file ?? "";

/**
 * A claim would not do: it takes the file from a transformer that has read it for all tests.
 * @param {string} file
 */
function readAgain(file) {
  try {
    closeSync(openSync(file, "r"));
  } catch {
    // The test has removed it.
  }
}

class Loads {
  /** @param {string} context It works for the test file. */
  constructor(context) {
    this.context = context;
    /** @type {Map<string, Script>} */
    this.scripts = new Map();
    /** @type {Set<string>} */
    this.read = new Set();
    /** @type {Set<string>} */
    this.byBytes = new Set();
    /** @type {Map<string, Set<string>>} By importer. */
    this.imports = new Map();
  }

  /**
   * @template Content
   * @param {string} file
   * @param {() => Content} read It must be synchronous.
   */
  readAsLoader(file, read) {
    this.read.add(file);
    marks.need(this.context, loaderOf(file));
    return marks.whileWorkingFor(loaderOf(file), read);
  }

  /**
   * @param {string} file
   * @param {string} code
   * @param {Parameters<typeof recorder.instrument>[1]} given
   */
  withProbes(file, code, given) {
    const script = recorder.instrument(code, given);
    if ((this.scripts.get(file) ?? script) !== script) this.byBytes.add(file);
    this.scripts.set(file, script);
    return script.text;
  }

  /**
   * @param {string} importer
   * @param {string} imported
   */
  noteImport(importer, imported) {
    if (!isSource(imported)) return;
    this.imports.set(importer, (this.imports.get(importer) ?? new Set()).add(imported));
  }

  /** @param {string} file */
  isWhollyProbed = (file) => this.scripts.has(file) && !this.byBytes.has(file);

  /** Says what the test file depends on, but for the parts that it ran. */
  settle() {
    for (const file of new Set([...this.read, ...this.scripts.keys()]))
      if (!this.isWhollyProbed(file)) marks.whileWorkingFor(this.context, () => readAgain(file));
    const unasked = new Set(this.scripts.values());
    for (const [file, all] of this.imports) {
      const importer = this.scripts.get(file);
      for (const script of [...all].flatMap((each) => this.scripts.get(each) ?? [])) {
        if (importer) recorder.link(importer, script);
        if (this.isWhollyProbed(file)) unasked.delete(script);
        else recorder.expose(script);
      }
    }
    // The runner has loaded these itself, and may take anything from them.
    for (const script of unasked) recorder.expose(script);
  }
}

/**
 * The tracer takes a look at a loaded file for the runner's, though it shows the size. And another
 * thread's read may fall into the moment in which this one works for the loader.
 * @param {() => Loads | undefined} current
 * @param {RegExp} runner Matches its files.
 */
function followOtherUses(current, runner) {
  /** @param {unknown} given */
  const note = (given) => {
    const loads = current();
    const file = loads && /\.[^/]+$/.test(pathIn(given)) ? resolve(pathIn(given)) : "";
    if (isSource(file) && !runner.test(asker())) loads?.byBytes.add(file);
  };
  for (const name of ["stat", "lstat"]) before(fs, `${name}Sync`, note);
  for (const name of ["stat", "lstat", "open", "readFile", "copyFile"])
    for (const owner of [fs, fs.promises]) before(owner, name, note);
  syncBuiltinESMExports();
}

module.exports = { Loads, asker, followOtherUses, isSource, loaderOf };
