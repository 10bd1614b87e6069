// Has the recorder follow the modules that one of Vitest's workers evaluates.
"use strict";

const fs = require("node:fs");
const { isBuiltin } = require("node:module");
const { resolve } = require("node:path");
const vm = require("node:vm");
const job = require("./job.cjs");
const { hasMeaning } = require("./manifests.cjs");
const marks = require("./marks.cjs");
const recorder = require("./recorder.cjs");
const units = require("./single_units.cjs");
const handover = require("./vitest_handover.cjs");
const single = require("./vitest_single.cjs");
const { around, before, pathIn } = require("./wrapping.cjs");

/** @typedef {import("./recorder.cjs").Script} Script */

const OPENING = /^'use strict';async \([\w$,]*__vite_ssr_import__[\w$,]*\)=>\{\{/;
const INSTALLED = /\/node_modules\/|^\/@vite\/env$/;
const CLOSING = "\n}}";
const IMPORT = /__vite_ssr_(?:dynamic_)?import__\((?:["']([^"'\n]*)["'][,)])?/g;

/** @type {Map<string, Script>} By file. */
const loaded = new Map();
/** @type {Map<string, Set<Script>>} The modules that import a file as they load. */
const importers = new Map();
/** @type {Set<string>} The files that have been evaluated, with probes or without. */
const evaluated = new Set();
/** @type {Set<string>} Those whose size or time a test may have asked for. */
const measured = new Set();
/** @type {ReturnType<typeof units.testsOf>} */
let tests;
let hasAskedForTests = false;
// Taken now, since tests replace it with a fake.
const { existsSync, realpathSync, statSync } = fs;

/** @param {string} file */
const isOwn = (file) => file.startsWith(`${job.root}/`) && !file.includes("/node_modules/");

/** @param {string} context */
function claimMeasured(context) {
  for (const file of measured) {
    try {
      if (statSync(file).isFile()) marks.claim("read", context, realpathSync.native(file));
    } catch {
      // It was no module.
    }
  }
  measured.clear();
}

/** @param {string} code */
const mayImportSource = (code) =>
  [...code.matchAll(IMPORT)].some(
    ([, address = ""]) => !isBuiltin(address) && !address.includes("/node_modules/"),
  );

/**
 * @param {string} file
 * @param {Script} script
 * @param {string[]} imports
 */
function link(file, script, imports) {
  loaded.set(file, script);
  // Vitest itself has asked for it, or a call has.
  if (!importers.has(file)) recorder.expose(script);
  for (const importer of importers.get(file) ?? []) recorder.link(importer, script);
  for (const other of imports) {
    importers.set(other, (importers.get(other) ?? new Set()).add(script));
    const imported = loaded.get(other);
    if (imported) recorder.link(script, imported);
  }
}

/** @param {any} state The worker's. It names the file before the file's set-up is loaded. */
function followTests(state) {
  if (!state?.filepath) return;
  hasAskedForTests = true;
  tests = units.testsOf(job.nameOf(state.filepath));
  if (tests) single.follow(state, tests);
}

/**
 * @param {string} wrapped A module's code, in the function that Vitest puts around it.
 * @param {any} options
 * @param {object | undefined} realm
 * @param {string} context
 */
function instrumented(wrapped, options, realm, context) {
  const opening = typeof wrapped === "string" && OPENING.exec(wrapped)?.[0];
  if (!opening || !wrapped.endsWith(CLOSING)) return wrapped;
  const code = wrapped.slice(opening.length, -CLOSING.length);
  const { filename = "", columnOffset = 0 } = options ?? {};
  const file = filename.replace(/^mock:/, "").replace(/\?.*/s, "");
  evaluated.add(file);
  if (!hasAskedForTests) followTests(/** @type {any} */ (realm ?? globalThis).__vitest_worker__);
  const offer = isOwn(file) && handover.offerFor(file, code);
  if (!offer) {
    if (isOwn(file)) {
      const doubt = `every byte of a module that runs without probes #${context}`;
      marks.need(context, doubt);
      marks.claim("read", doubt, file);
    }
    if (mayImportSource(code)) recorder.expose();
    return wrapped;
  }
  const start = opening.length + columnOffset;
  const script = recorder.instrument(code, { ...offer, filename, context: realm, start });
  link(file, script, offer.imports);
  return opening + script.text + CLOSING;
}

/**
 * Vitest 5's vm pools compile a module once, and run it in each test file's realm.
 * @param {() => string} contextNow
 */
function followScripts(contextNow) {
  /** @type {WeakMap<object, [code: string, options: unknown]>} */
  const sources = new WeakMap();
  around(vm.Script.prototype, "runInContext", (proceed, [realm], script) => {
    const source = sources.get(script);
    if (source) instrumented(...source, realm, contextNow());
    return proceed();
  });
  vm.Script = new Proxy(vm.Script, {
    construct(Script, [code, options], target) {
      const probed = instrumented(code, options, undefined, contextNow());
      const script = Reflect.construct(Script, [probed, options], target);
      if (OPENING.test(code)) sources.set(script, [code, options]);
      return script;
    },
  });
}

/** @param {() => string} contextNow */
function begin(contextNow) {
  if (!handover.isOpen() || !recorder.mayRecord()) return;
  /** @param {unknown} given */
  const noteMeasured = (given) => {
    const file = pathIn(given) && resolve(pathIn(given));
    if (isOwn(file) && !hasMeaning(file)) measured.add(file);
  };
  for (const name of ["stat", "lstat"]) {
    before(fs, `${name}Sync`, noteMeasured);
    for (const owner of [fs, fs.promises]) before(owner, name, noteMeasured);
  }
  around(vm, "runInThisContext", (proceed, [code, options]) =>
    proceed(instrumented(code, options, undefined, contextNow()), options),
  );
  around(vm, "runInContext", (proceed, [code, realm, options]) =>
    proceed(instrumented(code, options, realm, contextNow()), realm, options),
  );
  followScripts(contextNow);
}

/** Whether code that is not installed has been loaded without probes, by Vitest or by Node. */
const hasUnprobedSource = () =>
  [...evaluated, ...importers.keys()]
    .filter((file) => !INSTALLED.test(file) && !loaded.has(file))
    .some((file) => evaluated.has(file) || (file.startsWith("/") && existsSync(file)));

/**
 * @param {string} context
 * @param {string[]} files The test files that it has run.
 */
function end(context, files) {
  // Otherwise Vitest evaluates modules in an unknown way.
  if (!files.every((file) => evaluated.has(file))) return;
  claimMeasured(context);
  if (tests && hasUnprobedSource()) tests.tangle();
  units.finish(tests, context);
  [tests, hasAskedForTests] = [undefined, false];
  recorder.report(context);
  handover.addRecorded(files, context);
  if (!process.env.VITEST_VM_POOL) return;
  // The next file has a module registry of its own.
  evaluated.clear();
  loaded.clear();
  importers.clear();
}

module.exports = { begin, end };
