// Recognises imports and exports as Vite, Babel, SWC and TypeScript write them. What is not
// recognised is ordinary code, which is safe.
"use strict";

const { dotted, keyOf, onlyResultOf, stringIn } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */

const EXPORTS = /^(exports|module\.exports|__vite_ssr_exports__)$/;
const VITE_IMPORT = /^__vite_ssr_(dynamic_)?import__$/;
const INTEROP =
  /(^|\.)(_interopRequire(Default|Wildcard)|__import(Default|Star)|_interop_require_(default|wildcard)(\._)?)$/;
const EXPORT_STAR = /(^|\.)(__exportStar|_export_star(\._)?|__vite_ssr_exportAll__)$/;
const BABEL_EXPORT_STAR = new RegExp(
  String.raw`^Object\.keys\(([\w$]+)\)\.forEach\(function\(key\)\{` +
    String.raw`if\(key==="default"\|\|key==="__esModule"\)return;` +
    String.raw`(if\(Object\.prototype\.hasOwnProperty\.call\(_exportNames,key\)\)return;)?` +
    String.raw`if\(keyinexports&&exports\[key\]===\1\[key\]\)return;` +
    String.raw`(exports\[key\]=\1\[key\];|Object\.defineProperty\(exports,key,` +
    String.raw`\{enumerable:true,get:function\(\)\{return\1\[key\];\}\}\);)\}\)$`,
);

/**
 * The module whose namespace an expression loads and gives.
 * @param {Node} node
 * @returns {{ from: string, helper: string } | undefined}
 */
function importIn(node) {
  const isAwaited = node?.type === "AwaitExpression";
  const call = isAwaited ? node.argument : node;
  if (call?.type !== "CallExpression") return undefined;
  const [helper, [first, ...others]] = [dotted(call.callee), call.arguments];
  if (INTEROP.test(helper) && others.every((/** @type {Node} */ each) => each.type === "Literal")) {
    const inner = importIn(first);
    return inner && { from: inner.from, helper: `${helper} ${others[0]?.raw}` };
  }
  const from = stringIn(first);
  const loads = isAwaited ? VITE_IMPORT.test(helper) : helper === "require" && others.length === 0;
  // Vite's second argument lists the imported names, which Vitest does not check.
  const isPlain = others.length === 0 || helper === "__vite_ssr_import__";
  return loads && isPlain && from !== undefined ? { from, helper } : undefined;
}

/**
 * The name in `exports.NAME`.
 * @param {Node} node
 */
const exportIn = (node) =>
  node?.type === "MemberExpression" && EXPORTS.test(dotted(node.object)) ? keyOf(node) : undefined;

/**
 * Takes apart `exports.a = exports.b = VALUE`.
 * @param {Node} node
 * @returns {{ keys: string[], value: Node }}
 */
function assignedExportsIn(node) {
  const key = node?.operator === "=" ? exportIn(node.left) : undefined;
  if (key === undefined) return { keys: [], value: node };
  const { keys, value } = assignedExportsIn(node.right);
  return { keys: [key, ...keys], value };
}

/**
 * Takes apart `Object.defineProperty(exports, "a", { enumerable: true, value: VALUE })`.
 * @param {Node} node
 * @param {string} [field]
 * @returns {{ key: string, value: Node, form: string } | undefined}
 */
function definedExportIn({ type, callee, arguments: given }, field = "value") {
  if (type !== "CallExpression" || dotted(callee) !== "Object.defineProperty") return undefined;
  const key = stringIn(given[1]);
  if (!EXPORTS.test(dotted(given[0])) || key === undefined || given.length !== 3) return undefined;
  /** @type {Node[]} */
  const fields = given[2].properties ?? [];
  const wanted = fields.find((each) => keyOf(each) === field && each.kind === "init");
  const others = fields.filter((each) => each !== wanted);
  if (!wanted || !others.every((each) => each.value?.type === "Literal" && keyOf(each))) return;
  const form = others.map((each) => ` ${keyOf(each)} ${each.value.raw}`).join("");
  return { key, value: wanted.value, form: `${field}${form}` };
}

/**
 * The exports that a call defines as getters, each with the variable or member that it gives.
 * @param {Node} node
 * @returns {{ key: string, value: Node, form: string }[] | undefined}
 */
function gettersIn(node) {
  if (node.type !== "CallExpression") return undefined;
  const [helper, [first, second]] = [dotted(node.callee), node.arguments];
  /** @type {[key: string | undefined, getter: Node][]} */
  let found = [];
  let form = helper;
  if (helper === "__vite_ssr_exportName__") {
    found = [[stringIn(first), second]];
  } else if (!EXPORTS.test(dotted(first))) {
    return undefined;
  } else if (helper === "_export" && second?.type === "ObjectExpression") {
    found = second.properties.map((/** @type {Node} */ each) => [keyOf(each), each.value]);
  } else {
    const defined = definedExportIn(node, "get");
    if (defined) [found, form] = [[[defined.key, defined.value]], defined.form];
  }
  const getters = found.flatMap(([key, getter]) => {
    const value = onlyResultOf(getter);
    return key !== undefined && dotted(value) ? [{ key, value, form }] : [];
  });
  return getters.length > 0 && getters.length === found.length ? getters : undefined;
}

/**
 * The namespace in a statement that stands for `export * from`.
 * @param {Node} node
 * @param {string} code
 * @returns {Node | undefined}
 */
function exportedWholeIn(node, code) {
  if (node.operator === "=" && dotted(node.left) === "module.exports") return node.right;
  if (node.type !== "CallExpression") return undefined;
  const [first, second, ...others] = node.arguments;
  if (EXPORT_STAR.test(dotted(node.callee)))
    return others.length === 0 && (!second || dotted(second) === "exports") ? first : undefined;
  const keys = node.callee.object;
  if (dotted(keys?.callee) !== "Object.keys") return undefined;
  const text = code.slice(node.start, node.end).replace(/\s/g, "");
  return BABEL_EXPORT_STAR.test(text) ? keys.arguments[0] : undefined;
}

/**
 * The variable and exports that the argument of an enum's function fills, as in
 * `E || (exports.E = E = {})`. Undefined if it does anything else.
 * @param {Node} node
 * @returns {string[] | undefined} Each as `E` or `exports.E`.
 */
function enumTargetsIn(node) {
  if (node.type === "ObjectExpression") return node.properties.length === 0 ? [] : undefined;
  if (node.type === "Identifier" || exportIn(node)) return [dotted(node)];
  if (node.operator !== "||" && node.operator !== "=") return undefined;
  const [left, right] = [enumTargetsIn(node.left), enumTargetsIn(node.right)];
  return left && right && [...left, ...right];
}

module.exports = {
  assignedExportsIn,
  definedExportIn,
  enumTargetsIn,
  exportedWholeIn,
  gettersIn,
  importIn,
};
