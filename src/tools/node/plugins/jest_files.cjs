// Says whose reads are whose in a process that runs Jest's test files, one after another.
//
// Each file reads its own modules again. What Jest keeps between files is either dropped, as
// resolutions are, or shared, as all that transformers and environments load is.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { dirname } = require("node:path");
const cache = require("./jest_cache.cjs");
const code = require("./jest_code.cjs");
const types = require("./jest_types.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { afterRequire, around, before, callers, ending } = require("./wrapping.cjs");

/** @type {Set<any>} */
const resolvers = new Set();
/** @type {Map<string, object>} What each file was last transformed with, under V8's coverage. */
const transformOptions = new Map();
let context = marks.SHARED;
let unit = "";
let sharedCalls = 0;
let loadsForAll = 0;
let isReporting = false;

/** @param {() => any} call It may be asynchronous. */
function forAllFiles(call) {
  if (context === marks.SHARED) return call();
  if (sharedCalls++ === 0) marks.workFor(marks.SERVING);
  return ending(call, () => {
    if (--sharedCalls === 0) marks.workFor(context);
  });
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
  if (code.endFile()) job.say({ unit, code: true });
  marks.done(context);
  context = marks.SHARED;
  marks.workFor(context);
}

/**
 * @param {string} file
 * @param {any} config The global one.
 */
function beginFile(file, config) {
  endFile();
  forgetResolutions();
  unit = job.nameOf(file);
  context = marks.beginWork([unit], config?.collectCoverage);
  code.beginFile(context);
}

/** @param {any} Resolver */
function followResolver(Resolver) {
  // A resolver of the project's own may keep what it reads, such as a table of aliases.
  for (const method of ["findNodeModule", "findNodeModuleAsync"]) {
    around(Resolver, method, (proceed, [, options]) => {
      if (!options?.resolver) return proceed();
      /** @param {unknown} found */
      const claim = (found) => {
        if (typeof found === "string" && found.startsWith("/") && !found.includes("/node_modules/"))
          marks.claim("probe", context, found);
        return found;
      };
      const found = forAllFiles(proceed);
      return found instanceof Promise ? found.then(claim) : claim(found);
    });
  }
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

/** @param {string} file It is being transformed. */
function needTypesOf(file) {
  if (loadsForAll > 0) types.need(marks.SHARED, file);
  else if (!code.answersFor(file)) types.need(context, file);
}

/** @param {any} transformer Jest's, for one project. */
function followTransformer(transformer) {
  const config = transformer._config;
  around(transformer, "requireAndTranspileModule", (proceed) => {
    ++loadsForAll;
    return ending(
      () => forAllFiles(proceed),
      () => --loadsForAll,
    );
  });
  // These may answer from memory.
  for (const method of ["transform", "transformAsync"]) before(transformer, method, needTypesOf);
  for (const method of ["transformSource", "transformSourceAsync"]) {
    around(transformer, method, (proceed, [file, , options]) => {
      if (isReporting) return proceed();
      // It looks up the real path. Only looks are claimed, so what a transformer reads stays shared.
      for (let path = file; path.startsWith(`${job.root}/`); path = dirname(path))
        marks.claim("probe", context, path);
      if (options.coverageProvider === "v8") transformOptions.set(file, options);
      const isTypeScript = types.isTsJest(transformer._getTransformer(file)?.transformer);
      return forAllFiles(() => cache.whileTransforming({ file, isTypeScript }, proceed));
    });
  }
  around(transformer, "_createCachedFilename", (proceed, [file]) => {
    if (isReporting) return proceed();
    const salt = cache.unlogged(() => types.digestFor(transformer, file));
    needTypesOf(file);
    return cache.entryFor(config, proceed(), salt);
  });
  before(transformer, "_buildTransformResult", () => cache.unlogged(() => cache.logCalls(config)));
  return transformer;
}

/**
 * What the main process needs to know of a test file that has run in this one.
 * @param {any} config Its project's.
 * @param {any} result
 */
function notesOn(config, result) {
  /** @type {string[]} */
  const covered = (result.v8Coverage ?? []).map((/** @type {any} */ each) => each.result.url);
  /** @param {string} file */
  const supportsOf = (file) =>
    Object.entries(transformOptions.get(file) ?? {}).filter(([name]) => /^supports/.test(name));
  return {
    globalTypes: types.globalsSeenIn(config),
    supports: Object.fromEntries(
      covered.map((file) => [file, Object.fromEntries(supportsOf(file))]),
    ),
  };
}

/**
 * Runs work of the adapter's own as if it were a test file's, so that no unit depends on it.
 * @template Result
 * @param {() => Promise<Result>} work
 */
async function apartFromTests(work) {
  marks.workFor((context = marks.REPORT));
  try {
    return await work();
  } finally {
    marks.workFor((context = marks.SHARED));
  }
}

/** The tests are over, and the coverage report reads files that none of them has loaded. */
function beginReport() {
  endFile();
  isReporting = true;
  marks.workFor(marks.REPORT);
}

function endReport() {
  marks.workFor(marks.SHARED);
}

/** Has to come before Jest is loaded. */
function followJest() {
  cache.followNode();
  code.follow();
  afterRequire(/^jest-resolve$/, (exported) => followResolver(exported.default));
  afterRequire(/^@jest\/transform$/, (exported) => {
    const { createScriptTransformer } = exported;
    return {
      /** @param {...unknown} given */
      createScriptTransformer: (...given) =>
        forAllFiles(() =>
          cache.whileTransforming({}, () => createScriptTransformer(...given)),
        ).then(followTransformer),
    };
  });
  // Tests have a `require` of their own. This one keeps its modules for the next file.
  around(Module, "_load", (proceed, [request]) =>
    Module.isBuiltin(request) ? proceed() : forAllFiles(proceed),
  );
  // Under ts-jest, TypeScript lists the whole project as it reads its settings.
  before(fs, "readdirSync", () => {
    if (sharedCalls === 0 || !callers().includes("/typescript/lib/")) return;
    for (const extension of ["ts", "tsx", "mts", "cts", "js", "jsx"]) marks.finds(`*.${extension}`);
    marks.searchNext();
  });
}

module.exports = {
  apartFromTests,
  beginFile,
  beginReport,
  endFile,
  endReport,
  followJest,
  forAllFiles,
  notesOn,
};
