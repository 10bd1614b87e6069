// Divides the top level of a JavaScript module into parts.
"use strict";

const { isBuiltin } = require("node:module");
const { Part, Reader } = require("./outline_bodies.cjs");
const { Effects, enumMembersOf, worstOf } = require("./outline_effects.cjs");
const { Exports } = require("./outline_exports.cjs");
const forms = require("./outline_forms.cjs");
const {
  EVERY_EXPORT,
  Names,
  OWN_EXPORTS,
  existenceOf,
  isNumbered,
} = require("./outline_names.cjs");
const { boundBy, dotted, keyOf, nameIn } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */
/** @typedef {import("./outline_effects.cjs").Kind} Kind */

// To declare one changes what the module's other statements mean, or is an error.
const GIVEN =
  /^(exports|module|require|__filename|__dirname|__vite_ssr_(?!export_default|import_\d).*)$/;

/**
 * The variables of `const lib = require(...)` or `const { a, b: c } = require(...)`.
 * @param {Node} pattern
 * @returns {[variable: string, keys: string[]][] | undefined}
 */
function importedBy(pattern) {
  if (pattern.type === "Identifier") return [[pattern.name, []]];
  const isPlain = pattern.properties?.every(
    (/** @type {Node} */ each) => each.value?.type === "Identifier" && keyOf(each) !== undefined,
  );
  if (!isPlain || pattern.properties.length === 0) return undefined;
  return pattern.properties.map((/** @type {Node} */ each) => [each.value.name, [keyOf(each)]]);
}

/**
 * @param {Node} specifier Of an import statement.
 * @returns {string[]}
 */
function keysOf({ type, imported }) {
  if (type === "ImportNamespaceSpecifier") return [];
  return [imported ? nameIn(imported) : "default"];
}

class Module {
  /**
   * @param {string} code
   * @param {import("./outline_parser.cjs").Format} format
   * @param {Node[]} statements
   */
  constructor(code, format, statements) {
    this.code = code;
    this.format = format;
    this.names = new Names(format);
    // The recorder counts these as run where code that it cannot see may use exports.
    this.bodies = [OWN_EXPORTS, EVERY_EXPORT].map((name, at) => {
      const part = new Part("body", "code that is not recorded", String(at));
      part.names.add(name);
      return part;
    });
    this.reader = new Reader(this.names, this.bodies);
    /** @type {Part[]} In the order in which they are evaluated. */
    this.parts = [];
    /** @type {Part[]} Those that are there before anything is evaluated. */
    this.hoisted = [];
    /** @type {Map<string, number>} */
    this.counts = new Map();
    /** @type {Set<string>} */
    this.imports = new Set();
    this.effects = new Effects(new Set(), new Set());
    /** @type {Set<string>} Variables that may hold an object which others have too. */
    this.assigned = new Set();
    for (const statement of statements) this.declare(statement.declaration ?? statement);
    this.exports = new Exports(this, statements);
    for (const statement of statements) this.addStatement(statement);
    this.exports.finish();
  }

  /** @param {Node} node */
  declare(node) {
    const { declared, ready } = this.effects;
    for (const name of boundBy(node)) declared.add(name);
    if (node.type === "FunctionDeclaration" && node.id) ready.add(node.id.name);
    for (const each of node.type === "ImportDeclaration" ? node.specifiers : []) {
      declared.add(each.local.name);
      this.names.imported.set(each.local.name, { from: node.source.value, keys: keysOf(each) });
    }
    for (const { id, init } of node.declarations ?? []) {
      const from = forms.importIn(init)?.from;
      for (const [name, keys] of (from !== undefined && importedBy(id)) || []) {
        if (this.names.imported.has(name)) throw new Error("it imports twice under one name");
        this.names.imported.set(name, { from: from ?? "", keys });
      }
      if (init && !enumMembersOf(forms.assignedExportsIn(init).value))
        for (const name of boundBy(id)) this.assigned.add(name);
    }
  }

  /**
   * @param {Kind} kind
   * @param {string} title
   * @param {Node} [node]
   * @param {boolean} [isHoisted]
   */
  add(kind, title, node, isHoisted) {
    const count = this.counts.get(title) ?? 0;
    this.counts.set(title, count + 1);
    const part = new Part(kind, title, `${title.replace(/^the /, "")} ${count}`, node);
    (isHoisted ? this.hoisted : this.parts).push(part);
    return part;
  }

  /** @param {Node} node */
  addEffect(node) {
    const title = "directive" in node ? "the directive" : "the top-level code";
    this.reader.read(this.add("load", title, node), node, "");
  }

  /**
   * @param {{ from: string, helper: string }} imported
   * @param {Node} node
   */
  addImport({ from, helper }, node) {
    // A second `require` may find the module's cache emptied.
    const isRepeated = this.imports.has(from) && this.format !== "commonjs";
    this.imports.add(from);
    const kind = isRepeated ? "name" : isBuiltin(from) ? "evaluated" : "load";
    const part = this.add(kind, `the import of ${from.replace(/.*\//, "")}`, node);
    part.meaning = JSON.stringify([from, helper]);
    part.names.add(`:${helper.replace(/[. ].*/, "")}`);
    return part;
  }

  /** @param {Node} node An import or export statement with a source. */
  addSource(node) {
    const attributes = (node.attributes ?? []).map((/** @type {Node} */ each) => [
      keyOf(each),
      each.value.value,
    ]);
    if (attributes.length > 0) this.imports.delete(node.source.value);
    this.addImport({ from: node.source.value, helper: `import ${attributes}` }, node);
  }

  /**
   * Node refuses to load a module that imports a name which is not exported.
   * @param {string} from
   * @param {string[]} keys
   * @param {Node} node
   */
  addLink(from, keys, node) {
    const title = `the import of ${keys[0] ?? "a namespace"}`;
    const part = this.add(keys.length > 0 ? "evaluated" : "name", title, node, true);
    part.meaning = JSON.stringify([from, keys, nameIn(node.local)]);
    for (const key of keys) part.names.add(existenceOf(key));
    return part;
  }

  /** @param {Node} node */
  addStatement(node) {
    switch (node.type) {
      case "EmptyStatement":
        return;
      case "ImportDeclaration":
        this.addSource(node);
        for (const each of node.specifiers)
          this.addLink(node.source.value, keysOf(each), each).defines.push(`:${each.local.name}`);
        return;
      case "ExportAllDeclaration":
      case "ExportDefaultDeclaration":
      case "ExportNamedDeclaration":
        return this.exports.addStatement(node);
      case "FunctionDeclaration":
      case "ClassDeclaration":
        return void this.addDefinition(node, [node.id.name], this.effects.of(node));
      case "VariableDeclaration":
        if (node.kind.endsWith("using")) return this.addEffect(node);
        for (const each of node.declarations) this.addVariable(each, node.kind);
        return;
      case "ExpressionStatement":
        if (this.addExpression(node.expression)) return;
    }
    this.addEffect(node);
  }

  /**
   * @param {Node} node
   * @param {string[]} variables
   * @param {Kind} kind
   * @param {boolean} [hasProbes]
   */
  addDefinition(node, variables, kind, hasProbes) {
    const isFunction = node.type === "FunctionDeclaration";
    const word = isFunction ? "function" : node.type === "ClassDeclaration" ? "class" : "value of";
    const isGiven = variables.some((name) => GIVEN.test(name));
    const title = `the ${word} ${variables[0]}`;
    const part = this.add(isGiven ? "load" : kind, title, node, isFunction && !isGiven);
    if (isFunction) part.end = node.body.start + 1;
    part.defines = variables.map((name) => `:${name}`);
    this.reader.read(part, node, variables[0] ?? "", hasProbes);
    for (const name of variables) this.effects.ready.add(name);
    return part;
  }

  /**
   * @param {Node} node A declarator.
   * @param {string} keyword
   */
  addVariable(node, keyword) {
    const imported = forms.importIn(node.init);
    const variables = imported && importedBy(node.id);
    if (imported && variables) {
      this.addImport(imported, node);
      for (const [name, keys] of variables) {
        this.effects.ready.add(name);
        if (isNumbered(name)) continue;
        const part = this.add(GIVEN.test(name) ? "load" : "name", `the import ${name}`, node);
        part.meaning = JSON.stringify([keyword, imported, keys]);
        part.defines.push(`:${name}`);
      }
      return;
    }
    const { keys, value } = this.exports.assignedIn(node.init);
    const enumKind = value && this.enumKindOf(value, node.id.name);
    const isPlain = node.id.type === "Identifier";
    const least = isPlain ? "name" : importedBy(node.id) ? "evaluated" : "load";
    const kind = worstOf([least, enumKind || this.effects.of(value)]);
    const part = this.addDefinition({ ...node, init: value }, boundBy(node), kind, !enumKind);
    part.meaning += `${keyword} ${keys}`;
    if (!isPlain && keys.length > 0) part.kind = "load";
    for (const key of keys) this.exports.define(part, key);
  }

  /**
   * @param {Node} node
   * @param {string} [variable] The only one that it may fill.
   * @returns {Kind | undefined} Undefined if it makes no enum.
   */
  enumKindOf(node, variable) {
    const members = enumMembersOf(node);
    const targets = members && forms.enumTargetsIn(node.arguments[0]);
    if (!variable || !this.effects.declared.has(variable) || this.assigned.has(variable)) return;
    if (!targets?.every((each) => each === variable || each === `exports.${variable}`)) return;
    if (targets.some((each) => each !== variable) && !this.exports.arePlain) return;
    return this.effects.ofMembers(members ?? [], node.callee);
  }

  /**
   * @param {Node} node
   * @returns {boolean} Whether it has been given parts.
   */
  addExpression(node) {
    const imported = forms.importIn(node);
    if (imported) return Boolean(this.addImport(imported, node));
    const targets = enumMembersOf(node) && forms.enumTargetsIn(node.arguments[0]);
    const variable = targets?.find((each) => !each.includes("."));
    const kind = variable && this.enumKindOf(node, variable);
    if (!kind) return this.exports.addExpression(node);
    const part = this.addDefinition(node, [variable], kind, false);
    if (targets?.some((each) => each !== variable)) this.exports.define(part, variable);
    return true;
  }

  /**
   * The module that a variable or a member of it comes from.
   * @param {Node} node
   */
  originOf(node) {
    let root = node;
    /** @type {string[]} */
    const keys = [];
    for (; dotted(root) && root.object; root = root.object) keys.unshift(keyOf(root) ?? "");
    const imported = root.type === "Identifier" ? this.names.imported.get(root.name) : undefined;
    if (!imported || keys.some((key) => key in Object.prototype)) return undefined;
    return { variable: root.name, from: imported.from, keys: [...imported.keys, ...keys] };
  }
}

module.exports = { Module };
