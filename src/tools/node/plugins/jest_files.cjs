// Says whose reads are whose in a process that runs Jest's test files, one after another.
//
// Each file reads its own modules again. What Jest keeps between files is either dropped, as
// resolutions are, or shared, as all that transformers and environments load is.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { dirname } = require("node:path");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { afterRequire, around, before, callers } = require("./wrapping.cjs");

/** @type {Set<any>} */
const resolvers = new Set();
/** @type {WeakMap<object, Set<string>>} The files whose imports each compiler was asked for. */
const typeChecked = new WeakMap();
let context = marks.SHARED;
let sharedCalls = 0;

/** @param {() => any} call It may be asynchronous. */
function forAllFiles(call) {
  if (context === marks.SHARED) return call();
  if (sharedCalls++ === 0) marks.workFor(marks.SERVING);
  const leave = () => {
    if (--sharedCalls === 0) marks.workFor(context);
  };
  let result;
  try {
    return (result = call());
  } finally {
    if (result instanceof Promise) result.then(leave, leave);
    else leave();
  }
}

function forgetResolutions() {
  for (const resolver of resolvers) {
    resolver.constructor.clearDefaultResolverCache();
    for (const cache of [resolver._moduleIDCache, resolver._moduleNameCache]) {
      for (const key of cache.keys()) if (!key.includes("/node_modules/")) cache.delete(key);
    }
  }
}

function endFile() {
  if (context === marks.SHARED) return;
  marks.done(context);
  context = marks.SHARED;
  marks.workFor(context);
}

/** @param {string} file */
function beginFile(file) {
  endFile();
  forgetResolutions();
  context = marks.beginWork([job.nameOf(file)]);
}

/** @param {any} Resolver */
function followResolver(Resolver) {
  // These answer from the haste map.
  for (const method of ["getModule", "getPackage"]) {
    around(Resolver.prototype, method, (proceed, _, resolver) => {
      resolvers.add(resolver);
      const found = proceed();
      if (found) marks.claim("probe", context, found);
      return found;
    });
  }
}

/**
 * ts-jest checks a file against the types of all that it imports, however indirectly. It may have
 * those from an earlier test file, or only their times if the result is in Jest's cache.
 * @param {any} transformer Jest's, which has just transformed the file.
 * @param {string} file
 */
function shareImportedTypes(transformer, file) {
  const compiler = transformer._getTransformer(file)?.transformer._compiler?._compilerInstance;
  if (!compiler?._languageService) return;
  const asked = typeChecked.get(compiler) ?? new Set();
  typeChecked.set(compiler, asked);
  const pending = [file];
  for (const importer of pending) {
    if (asked.has(importer)) continue;
    asked.add(importer);
    const source = transformer._cacheFS.get(importer) ?? fs.readFileSync(importer, "utf8");
    for (const imported of compiler.getResolvedModules(source, importer, transformer._cacheFS)) {
      marks.claim("read", marks.SHARED, imported);
      pending.push(imported);
    }
  }
}

/** @param {any} transformer */
function followTransformer(transformer) {
  around(transformer, "requireAndTranspileModule", (proceed) => forAllFiles(proceed));
  for (const method of ["transformSource", "transformSourceAsync"]) {
    around(transformer, method, (proceed, [file]) => {
      // It looks up the real path. Only looks are claimed, so what a transformer reads stays shared.
      for (let path = file; path.startsWith(`${job.root}/`); path = dirname(path))
        marks.claim("probe", context, path);
      /** @param {unknown} result */
      const withTypes = (result) => {
        shareImportedTypes(transformer, file);
        return result;
      };
      return forAllFiles(() =>
        method.endsWith("Async") ? proceed().then(withTypes) : withTypes(proceed()),
      );
    });
  }
  return transformer;
}

/** Has to come before Jest is loaded. */
function followJest() {
  afterRequire(/^jest-resolve$/, (exported) => followResolver(exported.default));
  afterRequire(/^@jest\/transform$/, (exported) => {
    const { createScriptTransformer } = exported;
    return {
      /** @param {...unknown} given */
      createScriptTransformer: (...given) =>
        forAllFiles(() => createScriptTransformer(...given)).then(followTransformer),
    };
  });
  // Tests have a `require` of their own. This one keeps its modules for the next file.
  around(Module, "_load", (proceed, [request]) =>
    Module.isBuiltin(request) ? proceed() : forAllFiles(proceed),
  );
  // Under ts-jest, TypeScript lists the whole project as it reads its settings.
  before(fs, "readdirSync", () => {
    if (sharedCalls > 0 && callers().includes("/typescript/lib/")) marks.searchNext();
  });
}

module.exports = { beginFile, endFile, followJest };
