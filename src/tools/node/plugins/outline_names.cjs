// Finds the names that a piece of JavaScript uses.
//
//   :x        the variable x of this file
//   x         an export called x, of any file
//   x/all     all that is in it, if it is a module's namespace
//   x/exists  that there is such an export, which Node checks as it links
//   :/exports all that this file exports
//
// Code can come by another module's value only through an import, `require` or the runner. Where
// it does more with a namespace than take a fixed name from it, it uses every export.
"use strict";

const { isBuiltin } = require("node:module");
const { dotted, isFunction, keyOf, stringIn } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */
/**
 * @typedef {object} Imported What a variable stands for.
 * @property {string} from
 * @property {string[]} keys The way to it from the module's namespace.
 */

const EVERY_EXPORT = "*";
const OWN_EXPORTS = ":/exports";
// What Node gives as the default export of any CommonJS module.
const COMMONJS_EXPORTS = "/commonjs";
const OWN_NAMESPACES = new Set(["exports", "__vite_ssr_exports__"]);
const GIVES_MODULES = new Set(
  `__vite_ssr_import__ __vite_ssr_dynamic_import__ createRequire importActual importMock mainModule
   requireActual requireMock createMockFromModule genMockFromModule onGenerateMock _cache _load
   __vitest_worker__ __vitest_mocker__`.split(/\s+/),
);
const MOCKS = new Set(["mock", "doMock", "unstable_mockModule", "setMock", "stubGlobal"]);

/** @param {string} key */
const exported = (key) =>
  /^[\w$]+$/.test(key) ? key : `%${Buffer.from(key, "utf16le").toString("hex")}`;

/** @param {string} key */
const allOf = (key) => `${exported(key)}/all`;

/** @param {string} key */
const existenceOf = (key) => `${exported(key)}/exists`;

/**
 * Follows the fixed keys that are taken from the last node of a path.
 * @param {Node[]} path From the statement down.
 * @returns {{ keys: string[], taken: string[], isWhole: boolean }} `taken` are the keys of a
 *   pattern. `isWhole` says that the value at the end may be looked into in any way.
 */
function useAt(path) {
  /** @type {string[]} */
  const keys = [];
  let at = path.length - 1;
  for (; at > 0; at--) {
    const parent = path[at - 1];
    if (parent.type === "ChainExpression") continue;
    const key = parent.object === path[at] && parent.property ? keyOf(parent) : undefined;
    if (key === undefined || key in Object.prototype) break;
    keys.push(key);
  }
  // As in `(0, lib.add)(1)`.
  if (path[at - 1]?.type === "SequenceExpression") at--;
  const [node, parent = {}] = [path[at], path[at - 1]];
  if (parent.init === node && parent.id?.type === "ObjectPattern") {
    const taken = parent.id.properties.map((/** @type {Node} */ each) =>
      each.value?.type === "Identifier" ? keyOf(each) : undefined,
    );
    if (!taken.includes(undefined)) return { keys, taken, isWhole: false };
  }
  const isOpaque =
    parent.callee === node ||
    parent.superClass === node ||
    parent.test === node ||
    /^(typeof|!|[=!]==)$/.test(parent.operator) ||
    (/^(=|&&)$/.test(parent.operator) && parent.left === node) ||
    (parent.type === "ExpressionStatement" && path.length > 1);
  return { keys, taken: [], isWhole: !isOpaque };
}

/**
 * @param {Set<string>} names
 * @param {ReturnType<typeof useAt>} use
 * @param {string} whole The name for the namespace itself.
 */
function addUse(names, { keys, taken, isWhole }, whole) {
  for (const key of keys) names.add(exported(key));
  for (const key of taken) names.add(exported(key)).add(allOf(key));
  if (isWhole) names.add(keys.length > 0 ? allOf(keys[keys.length - 1]) : whole);
}

class Names {
  /** @param {import("./outline_parser.cjs").Format} format */
  constructor(format) {
    this.format = format;
    /** @type {Map<string, Imported>} */
    this.imported = new Map();
    this.mocks = false;
  }

  /**
   * @param {Set<string>} names
   * @param {Node[]} path It ends with a variable.
   */
  addVariable(names, path) {
    const { name } = path[path.length - 1];
    const imported = this.imported.get(name);
    if (!isNumbered(name)) names.add(`:${name}`);
    if (imported) {
      const use = useAt(path);
      use.keys.unshift(...imported.keys);
      // Node's own modules hold nothing of the project's, but some give a way to it.
      if (!isBuiltin(imported.from)) addUse(names, use, EVERY_EXPORT);
      if (imported.keys.some((key) => GIVES_MODULES.has(key))) names.add(EVERY_EXPORT);
      if (this.format !== "commonjs" && use.isWhole && use.keys.at(-1) === "default")
        names.add(COMMONJS_EXPORTS);
    } else if (OWN_NAMESPACES.has(name)) {
      addUse(names, useAt(path), OWN_EXPORTS);
    } else if (name === "module") {
      this.addModule(names, path);
    } else if (name === "require") {
      this.addRequire(names, path);
    } else if (name === "eval") {
      names.add(":*").add(EVERY_EXPORT);
    } else if (GIVES_MODULES.has(name)) {
      names.add(EVERY_EXPORT);
    }
  }

  /**
   * @param {Set<string>} names
   * @param {Node[]} path
   */
  addModule(names, path) {
    const use = useAt(path);
    const first = use.keys.shift();
    if (first === "exports") addUse(names, use, OWN_EXPORTS);
    else if (first ? /^(parent|children|require)$/.test(first) : mayKeep(path, use))
      names.add(EVERY_EXPORT);
  }

  /**
   * @param {Set<string>} names
   * @param {Node[]} path
   */
  addRequire(names, path) {
    const parent = path[path.length - 2];
    if (parent?.callee === path[path.length - 1]) {
      if (!isBuiltin(stringIn(parent.arguments[0]) ?? ""))
        addUse(names, useAt(path.slice(0, -1)), EVERY_EXPORT);
    } else if (dotted(parent) !== "require.resolve" && mayKeep(path, useAt(path))) {
      names.add(EVERY_EXPORT);
    }
  }

  /**
   * In a function that may be called as a method of its module.
   * @param {Set<string>} names
   * @param {Node[]} path
   */
  addThis(names, path) {
    const use = useAt(path);
    const isIndexed = path[path.length - 2]?.type === "MemberExpression";
    if (use.keys.length > 0 || isIndexed || this.format === "commonjs")
      addUse(names, use, OWN_EXPORTS);
    else addUse(names, { ...use, isWhole: false }, OWN_EXPORTS);
  }

  /**
   * @param {Set<string>} names
   * @param {string} key Of any member or pattern.
   * @param {Node} [call] That calls the member.
   */
  addKey(names, key, call) {
    if (GIVES_MODULES.has(key)) names.add(EVERY_EXPORT);
    if (!call || !MOCKS.has(key)) return;
    this.mocks = true;
    // Vitest gives a factory the means to import the original.
    const factory = call.arguments[1];
    const isBlind = isFunction(factory) ? factory.params.length === 0 : !factory?.name;
    if (!isBlind) names.add(EVERY_EXPORT);
  }
}

/**
 * False for `typeof module` and `require.main === module`.
 * @param {Node[]} path
 * @param {ReturnType<typeof useAt>} use
 */
function mayKeep(path, use) {
  const isCompared = path[path.length - 2 - use.keys.length]?.type === "BinaryExpression";
  return use.keys.length + use.taken.length > 0 ? !isCompared : use.isWhole && !isCompared;
}

/**
 * Vite numbers its variables for imports, so one more import renames the others.
 * @param {string} name
 */
const isNumbered = (name) => name.startsWith("__vi") && /^__vi(te_ssr)?_import_\d+__$/.test(name);

module.exports = {
  COMMONJS_EXPORTS,
  EVERY_EXPORT,
  Names,
  OWN_EXPORTS,
  allOf,
  existenceOf,
  exported,
  isNumbered,
};
