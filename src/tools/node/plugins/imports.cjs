// Finds what a module's `import` statements and calls may lead to. It errs on the side of more.
"use strict";

// Taken now, since tests replace them with fakes.
const { readFileSync, realpathSync, statSync } = require("node:fs");
const { isBuiltin } = require("node:module");
const { dirname, join, resolve } = require("node:path");

const GAP = String.raw`(?:\s|/\*[^]*?\*/|//.*\n)*`;
const STRING = String.raw`(?:"([^"\n]*)"|'([^'\n]*)')`;
const STATEMENT = new RegExp(String.raw`(?<![\w$.'"])(?:from|import)${GAP}${STRING}`, "g");
const CALL = new RegExp(String.raw`(?<![\w$.])import${GAP}\((?:${GAP}${STRING}${GAP}[,)])?`, "g");
// A loader may try these.
const ENDINGS = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json"];

/** @param {string} path */
function statusOf(path) {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** @param {string} written Absolute. */
function filesAt(written) {
  if (statusOf(written)?.isFile()) return [realpathSync.native(written)];
  const stems = new Set([written, written.replace(/\.[cm]?jsx?$/, ""), `${written}/index`]);
  const tried = [...stems].flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return tried.filter((file) => statusOf(file)?.isFile()).map((file) => realpathSync.native(file));
}

/** @type {Map<string, string>} */
const packageFolders = new Map();

/**
 * @param {string} name
 * @param {string} folder
 * @returns {string} Empty if no such package is installed.
 */
function packageFolder(name, folder) {
  const place = join(folder, "node_modules", name);
  let found = packageFolders.get(place);
  if (found === undefined) {
    if (statusOf(place)?.isDirectory()) found = realpathSync.native(place);
    else found = folder === "/" ? "" : packageFolder(name, dirname(folder));
    packageFolders.set(place, found);
  }
  return found;
}

/**
 * @param {string} specifier
 * @param {string} file The importer.
 * @returns {string} The package's folder. Empty if no such package is installed.
 */
const packageOf = (specifier, file) =>
  packageFolder(/^(@[^/]*\/)?[^/]*/.exec(specifier)?.[0] ?? "", dirname(file));

/**
 * Whether an installed module may import one that is not installed.
 * @param {string} file
 * @param {string} text
 */
function mayLeadToLinked(file, text) {
  if (!/\b(import|export)\b/.test(text)) return false;
  const code = text.replace(/^[ \t]*(\/\*\*|\*|\/\/) (?!.*\*\/.).*/gm, "");
  return [...code.matchAll(STATEMENT), ...code.matchAll(CALL)].some(([, double, single]) => {
    const asked = double ?? single;
    if (asked === undefined) return true;
    if (/^\.\.?\//.test(asked) || isBuiltin(asked) || !/^[\w@/.-]+$/.test(asked)) return false;
    return /^(?!.*\/node_modules\/)./.test(packageOf(asked, file));
  });
}

/**
 * @param {string} file
 * @param {boolean} hasStatements False for a module that Node has run as CommonJS.
 * @returns {{ files: string[], packages: string[], hasUnknown: boolean }} The packages are the
 *   folders of those that are linked, and not installed.
 */
function importsOf(file, hasStatements) {
  /** @type {ReturnType<typeof importsOf>} */
  const found = { files: [], packages: [], hasUnknown: false };
  if (/\.(json|node|wasm)$/.test(file) || !statusOf(file)?.isFile()) return found;
  // In a JSDoc comment, an import is only of types.
  const text = readFileSync(file, "utf8").replace(/^[ \t]*(\/\*)?\* +@\w+ +\{import\(.*?\}/gm, "");
  for (const pattern of hasStatements ? [STATEMENT, CALL] : [CALL]) {
    for (const [, double, single] of text.matchAll(pattern)) {
      const asked = double ?? single;
      if (asked === undefined) {
        found.hasUnknown = true;
      } else if (/^\.{0,2}(\/|$)/.test(asked)) {
        const files = filesAt(resolve(dirname(file), asked.replace(/[?#].*/, "")));
        found.files.push(...files);
        found.hasUnknown ||= files.length === 0;
      } else if (!isBuiltin(asked)) {
        const folder = packageOf(asked, file);
        if (folder.includes("/node_modules/")) continue;
        if (folder && pattern === STATEMENT) found.packages.push(folder);
        else found.hasUnknown = true;
      }
    }
  }
  return found;
}

module.exports = { importsOf, mayLeadToLinked, packageOf };
