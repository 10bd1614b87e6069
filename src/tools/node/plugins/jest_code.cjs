// Puts probes into the modules of Jest's test files, after their transformers.
//
// A module that ts-jest checks has a second outline, as built code: another file's types may change
// what it compiles to, or whether it compiles. So each run transforms it again, or finds it cached.
"use strict";

const fs = require("node:fs");
const { Loads, asker, followOtherUses, isSource, loaderOf } = require("./code_loads.cjs");
const single = require("./jest_single.cjs");
const types = require("./jest_types.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const { outlined } = require("./outline_store.cjs");
const { withoutProbes } = require("./probes.cjs");
const recorder = require("./recorder.cjs");
const units = require("./single_units.cjs");
const { afterRequire, around, pathIn } = require("./wrapping.cjs");

// Taken now, since these are about to be followed.
const { readFileSync } = fs;

// The last looks in a file on the stack for the name of its source map.
const LOADER = /\/node_modules\/(jest-runtime|jest-runner|source-map-support)\//;
const RUNNER = /\/node_modules\/(jest-(resolve|runtime)|@jest\/transform|resolve)\//;
const SUPPORTS = ["DynamicImport", "ExportNamespaceFrom", "StaticESM", "TopLevelAwait"].map(
  (name) => `supports${name}`,
);

/** @type {Loads | undefined} Those of the test file that is running. */
let loads;
let isProbed = false;
/** @type {ReturnType<typeof units.testsOf>} */
let tests;
/** @type {Set<string>} The modules that the test file has had transformed. */
const transformed = new Set();
/** @type {WeakMap<object, Map<string, Outlined | undefined>>} By what Jest keeps, and variant. */
const known = new WeakMap();
/** @type {WeakMap<object, string>} */
const projectNames = new WeakMap();

/** @typedef {{ key: string, plan: import("./outline.cjs").Plan, ids: string[] }} Outlined */

/**
 * The same in every checkout, unlike its id.
 * @param {any} config A project's.
 */
function nameOfTransform(config) {
  if (!projectNames.has(config)) {
    const { rootDir, transform, transformIgnorePatterns, globals } = config;
    const text = JSON.stringify([rootDir, transform, transformIgnorePatterns, globals]);
    projectNames.set(config, marks.digestOf(text.replaceAll(job.root, "")).slice(0, 12));
  }
  return projectNames.get(config);
}

/**
 * @param {any} config A project's.
 * @param {any} options Of the transform.
 * @param {boolean} isTestFile
 */
const variantOf = (config, options, isTestFile) =>
  [
    ...["Jest", nameOfTransform(config), process.version, isTestFile ? "test" : "module"],
    ...SUPPORTS.filter((name) => options[name]),
  ].join(" ");

/**
 * @param {{ code: string, originalCode: string, sourceMapPath?: string | null }} result
 * @param {string} variant
 */
function outlineOf({ code, originalCode, sourceMapPath }, variant) {
  const words = variant.split(" ");
  const docblock = words.includes("test") && /^\s*\/\*[^]*?\*\//.exec(originalCode)?.[0];
  const needsMap = sourceMapPath && !code.includes("\n//# sourceMappingURL=data:");
  return outlined(code, {
    format: words.includes("supportsStaticESM") ? "module" : "commonjs",
    pragmas: docblock && docblock.includes("@") ? docblock : "",
    map: needsMap && fs.existsSync(sourceMapPath) ? readFileSync(sourceMapPath, "utf8") : undefined,
  });
}

/**
 * @param {string} file
 * @param {any} result Of the transform.
 * @param {string} variant
 */
function reportedOutlineOf(file, result, variant) {
  const byVariant = known.get(result) ?? new Map();
  known.set(result, byVariant);
  if (!byVariant.has(variant)) {
    const { key, path = "", plan } = outlineOf(result, variant) ?? {};
    const ids = plan ? [job.outline(path, file, variant, loaderOf(file))] : [];
    if (plan && types.isChecked(file))
      ids.push(job.outline(path, file, variant, undefined, { isBuilt: true }));
    byVariant.set(variant, plan && { key, plan, ids });
  }
  return byVariant.get(variant);
}

/**
 * @param {any} runtime
 * @param {any[]} given To its constructor.
 */
function followRuntime(runtime, [config, environment, , transformer, , coverage, testFile]) {
  const own = loads;
  if (!own) return;
  if (coverage?.collectCoverage || config.detectLeaks || config.runtime) return void endFile();
  isProbed = true;
  tests = units.testsOf(job.nameOf(testFile));
  if (tests) single.follow(environment, tests);
  // Every module then keeps its calls, with no code that shows it.
  if (config.automock) tests?.tangle();
  // Jest 29 puts a wrapper on the first line, and gives V8 its length as an offset too.
  const wrapper = runtime.constructModuleWrapperStart?.().length ?? 0;
  const start = runtime.wrapCodeInModuleWrapper ? 2 * wrapper : 0;
  for (const file of [...config.setupFiles, ...config.snapshotSerializers, config.snapshotResolver])
    own.noteImport("", file ?? "");
  for (const method of ["transform", "transformAsync"]) {
    around(transformer, method, (proceed, [file, options]) => {
      if (own !== loads || file.endsWith(".json")) return proceed();
      if (!isSource(file)) {
        if (!file.includes("/node_modules/")) tests?.tangle();
        return proceed();
      }
      transformed.add(file);
      /** @param {any} result */
      const probed = (result) => {
        const context = environment.getVmContext();
        const variant = variantOf(config, options, file === testFile);
        const made = context && reportedOutlineOf(file, result, variant);
        if (!made) return own.byBytes.add(file) && result;
        const place = { filename: file, context, start: options.supportsStaticESM ? 0 : start };
        return { ...result, code: own.withProbes(file, result.code, { ...made, ...place }) };
      };
      return method === "transform" ? probed(proceed()) : proceed().then(probed);
    });
  }
}

/** @param {any} Resolver */
function followImports(Resolver) {
  for (const name of ["resolveModule", "getMockModule"]) {
    for (const method of [name, `${name}Async`]) {
      around(Resolver.prototype, method, (proceed, [importer]) => {
        /** @param {unknown} found */
        const note = (found) => {
          if (typeof found === "string") loads?.noteImport(importer, found);
          return found;
        };
        return method === name ? note(proceed()) : proceed().then(note);
      });
    }
  }
}

/** Has to come before Jest is loaded. */
function follow() {
  if (!recorder.mayRecord()) return;
  around(fs, "readFileSync", (proceed, [given]) => {
    const file = pathIn(given);
    const mayBeCode = loads && marks.current() === loads.context && !file.endsWith(".json");
    const isLoad = mayBeCode && isSource(file) && LOADER.test(asker());
    return isLoad ? loads?.readAsLoader(file, proceed) : proceed();
  });
  followOtherUses(() => (marks.current() === loads?.context ? loads : undefined), RUNNER);
  afterRequire(/^jest-resolve$/, (exported) => followImports(exported.default));
  afterRequire(/^jest-runtime$/, (exported) => ({
    default: new Proxy(exported.default, {
      construct(Runtime, given, target) {
        const runtime = Reflect.construct(Runtime, given, target);
        followRuntime(runtime, given);
        return runtime;
      },
    }),
  }));
  // It finds a CommonJS module's exports by the form of their text.
  afterRequire(/^cjs-module-lexer$/, ({ parse }) => ({
    parse: (/** @type {string} */ code, /** @type {string} */ name) =>
      parse(withoutProbes(code), name),
  }));
}

/** @param {string} context It works for the test file. */
function beginFile(context) {
  loads = recorder.mayRecord() ? new Loads(context) : undefined;
  isProbed = false;
}

/** Whether all that the test file ran has been reported. */
function endFile() {
  if (!loads) return false;
  loads.settle();
  for (const file of transformed) if (!loads.isWhollyProbed(file)) types.need(loads.context, file);
  if (![...transformed].every((file) => loads?.scripts.has(file))) tests?.tangle();
  transformed.clear();
  units.finish(tests, loads.context);
  if (isProbed) recorder.report(loads.context);
  loads = tests = undefined;
  return isProbed;
}

/**
 * Whether the module's types are for this file to claim.
 * @param {string} file
 */
const answersFor = (file) => transformed.has(file);

/**
 * Transforms the changed files as their tests would, and has testwake judge by their outlines.
 * @param {any[]} configs Of the projects.
 * @param {(config: any) => Promise<any>} transformerOf Gives Jest's.
 */
async function askToJudge(configs, transformerOf) {
  const wanted = job.wantedOutlines();
  for (const { file, variant, isBuilt } of wanted) {
    const words = variant.split(" ");
    const options = Object.fromEntries(SUPPORTS.map((name) => [name, words.includes(name)]));
    const config = configs.find(
      (each) => variantOf(each, options, words[3] === "test") === variant,
    );
    if (!config) continue;
    try {
      const transformer = await transformerOf(config);
      const source = readFileSync(file, "utf8").replace(/^#!.*/, "");
      // These keep nothing in memory that a test file could take for its own.
      const method = options.supportsStaticESM ? "transformSourceAsync" : "transformSource";
      const result = transformer.shouldTransform(file)
        ? await transformer[method](file, source, { ...options, instrument: false })
        : { code: source, originalCode: source };
      const made = outlineOf(result, variant);
      if (made) job.outline(made.path, file, variant, undefined, { isBuilt });
    } catch {
      // Without an outline, the tests that load it run, and Jest says what is wrong.
    }
  }
  if (wanted.length > 0) job.judge();
}

module.exports = { answersFor, askToJudge, beginFile, endFile, follow };
