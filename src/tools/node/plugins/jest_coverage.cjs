// A test file's coverage under Jest, from its result to an attachment and back.
"use strict";

const { readFileSync } = require("node:fs");
const { layoutOf, resize, withoutSources } = require("./attachments.cjs");

/**
 * @typedef {object} Script V8's counts for one module, without the code that Jest sends with them.
 * @property {any} result
 * @property {number} [wrapperLength]
 * @property {string} [layout] Of that code. A script that Jest did not load itself has none.
 * @property {number} [length] Of that code.
 * @property {object} [supports] The options that it was transformed with, if it was.
 * @property {string} source The layout of its file.
 */

/** @param {string} file */
const sourceOf = (file) => readFileSync(file, "utf8").replace(/^#!.*/, "");

/**
 * @param {any} testResult
 * @param {Record<string, object>} supports By file.
 */
function partFrom({ coverage, v8Coverage }, supports) {
  if (!v8Coverage) return { counts: coverage && withoutSources(coverage) };
  /** @type {(each: any) => Script} */
  const scriptOf = ({ codeTransformResult: made, result }) => ({
    result,
    wrapperLength: made?.wrapperLength,
    layout: made && layoutOf(made.code),
    length: made?.code.length,
    supports: made?.sourceMapPath ? supports[result.url] : undefined,
    source: made ? layoutOf(made.originalCode) : "",
  });
  return { scripts: v8Coverage.map(scriptOf) };
}

/** @type {WeakMap<object, Map<string, Promise<any>>>} Most modules are in many files' coverage. */
const transformed = new WeakMap();

/**
 * @param {any} transformer Jest's.
 * @param {Script} script
 * @param {any} config The global one.
 */
function transformAgain(transformer, { result: { url }, supports }, config) {
  const known = transformed.get(transformer) ?? new Map();
  transformed.set(transformer, known);
  const key = JSON.stringify([url, supports]);
  const transform = async () => {
    const source = sourceOf(url);
    const { collectCoverage, collectCoverageFrom, coverageProvider } = config;
    const options = { ...supports, collectCoverage, collectCoverageFrom, coverageProvider };
    const isModule = /** @type {any} */ (supports)?.supportsStaticESM;
    const method = isModule ? "transformSourceAsync" : "transformSource";
    const made = supports
      ? await transformer[method](url, source, { ...options, instrument: false })
      : { code: source, originalCode: source, sourceMapPath: null };
    return { made, layout: layoutOf(made.code), source: layoutOf(source) };
  };
  if (!known.has(key)) known.set(key, transform());
  return known.get(key);
}

/**
 * What Jest's coverage reporter takes from a test's result. Throws if the counts do not fit today's
 * code.
 * @param {{ counts?: any, scripts?: Script[] }} part
 * @param {() => Promise<any>} transformer Gives Jest's.
 * @param {any} config The global one.
 */
async function resultFrom({ counts, scripts }, transformer, config) {
  if (!scripts) return { coverage: counts };
  const v8Coverage = [];
  for (const script of scripts) {
    const { result, wrapperLength, layout, length = 0, source } = script;
    const now = layout && (await transformAgain(await transformer(), script, config));
    if (now && (now.layout !== layout || now.source !== source)) throw new Error("it has changed");
    if (now) resize(result, (wrapperLength ?? 0) + length, now.made.code.length - length);
    v8Coverage.push({ result, codeTransformResult: now && { ...now.made, wrapperLength } });
  }
  return { v8Coverage };
}

module.exports = { partFrom, resultFrom };
