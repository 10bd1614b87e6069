// Parses JavaScript with the copy of acorn that is inside Node, and finds its lines in the source.
"use strict";

const { SourceMap } = require("node:module");

/** @typedef {any} Node Of ESTree. */
/** @typedef {"module" | "commonjs" | "vite"} Format The last is what Vite makes for a server. */

const INLINE_MAP = /^\/\/# sourceMappingURL=data:application\/json;(?:charset=[\w-]+;)?base64,(.*)/;

/** @type {any} */
let acorn;

function loadAcorn() {
  const noDeprecation = Reflect.get(process, "noDeprecation");
  // Under --pending-deprecation, the call would warn.
  Reflect.set(process, "noDeprecation", true);
  try {
    const natives = /** @type {any} */ (process).binding("natives");
    const exports = {};
    const source = natives["internal/deps/acorn/acorn/dist/acorn"];
    require("node:vm").compileFunction(source, ["exports", "module"])(exports, { exports });
    return "parse" in exports && exports;
  } catch {
    return false;
  } finally {
    if (noDeprecation === undefined) Reflect.deleteProperty(process, "noDeprecation");
    else Reflect.set(process, "noDeprecation", noDeprecation);
  }
}

const hasParser = () => Boolean((acorn ??= loadAcorn()));

/**
 * @param {string} code
 * @param {Format} format
 * @returns {Node[]} The statements.
 */
function parse(code, format) {
  const isScript = format === "commonjs";
  return acorn.parse(code, {
    ecmaVersion: "latest",
    sourceType: isScript ? "script" : "module",
    allowReturnOutsideFunction: isScript,
    allowHashBang: true,
  }).body;
}

/**
 * Gives a function from an offset to its line and column, both counted from 0.
 * @param {string} code
 */
function placesIn(code) {
  const starts = [0];
  for (const { index, 0: ending } of code.matchAll(/\r\n|[\n\r\u2028\u2029]/g))
    starts.push(index + ending.length);
  return (/** @type {number} */ offset) => {
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (starts[middle] <= offset) low = middle;
      else high = middle - 1;
    }
    return [low, offset - starts[low]];
  };
}

/**
 * @param {string} code
 * @param {any} given
 */
function sourceMapOf(code, given) {
  const inline = INLINE_MAP.exec(code.slice(code.lastIndexOf("//# sourceMappingURL=")))?.[1];
  const map = given ?? (inline && Buffer.from(inline, "base64").toString());
  return map && new SourceMap(typeof map === "string" ? JSON.parse(map) : map);
}

/**
 * Gives a function from a range of the code to `FIRST-LAST` in its source.
 * @param {string} code
 * @param {unknown} given The source map, unless the code holds it or needs none.
 * @returns {(start: number, end: number) => string}
 */
function linesIn(code, given) {
  const placeOf = placesIn(code);
  /** @type {any} */
  let map;
  try {
    map = sourceMapOf(code, given);
  } catch {
    return () => "";
  }
  /** @param {number} offset */
  const lineAt = (offset) => {
    const [line, column] = placeOf(offset);
    if (!map) return line + 1;
    const entry = map.findEntry(line, column);
    if (entry.generatedLine === line) return entry.originalLine + 1;
    const later = map.findEntry(line, Infinity);
    return later.generatedLine === line || column > 0 ? later.originalLine + 1 : NaN;
  };
  return (start, end) => {
    const lines = end > start ? [lineAt(start), lineAt(end - 1)].filter((line) => line > 0) : [];
    return lines.length > 0 ? `${Math.min(...lines)}-${Math.max(...lines)}` : "";
  };
}

module.exports = { hasParser, linesIn, parse, placesIn };
