// Makes a part of each export of a JavaScript module.
"use strict";

const forms = require("./outline_forms.cjs");
const names = require("./outline_names.cjs");
const { boundBy, dotted, keyOf, nameIn } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */
/** @typedef {import("./outline_bodies.cjs").Part} Part */

const { COMMONJS_EXPORTS, EVERY_EXPORT, OWN_EXPORTS, allOf, existenceOf, exported } = names;
// Loaders and the language look for these, and no code names them.
const LOOKED_FOR = /^(then|__esModule|__proto__|module\.exports)$/;
// These run no other code, so none can look for an export before it is there.
const PRELUDE = ["the directive", "the export __esModule"];
const REPLACES_EXPORTS = /(?<![\w$])exports["'\]]*\s*(\|\||\?\?|&&)?=(?!=)/g;

/** @param {Node} node */
const literalAssignedIn = (node) =>
  node?.operator === "=" &&
  dotted(node.left) === "module.exports" &&
  node.right.type === "ObjectExpression"
    ? node.right
    : undefined;

class Exports {
  /**
   * @param {import("./outline_module.cjs").Module} module
   * @param {Node[]} statements
   */
  constructor(module, statements) {
    this.module = module;
    const literals = statements.filter((each) => literalAssignedIn(each.expression));
    // Otherwise the exports may be an object that code has under another name too.
    this.arePlain =
      module.format === "commonjs" &&
      (module.code.match(REPLACES_EXPORTS)?.length ?? 0) <= literals.length &&
      !["exports", "module"].some((name) => module.effects.declared.has(name));
    /** @type {Set<string>} */
    this.keys = new Set();
    this.passesOn = false;
  }

  /** @param {Node} node */
  assignedIn(node) {
    return this.arePlain ? forms.assignedExportsIn(node) : { keys: [], value: node };
  }

  /**
   * @param {Part} part
   * @param {string} key
   */
  define(part, key) {
    this.keys.add(key);
    part.defines.push(exported(key), OWN_EXPORTS);
    if (LOOKED_FOR.test(key)) part.kind = "load";
  }

  /**
   * @param {string} key
   * @param {import("./outline_effects.cjs").Kind} kind
   * @param {Node} [node] Undefined if the export is there before anything is evaluated.
   */
  add(key, kind, node) {
    const part = this.module.add(kind, `the export ${key}`, node, !node);
    this.define(part, key);
    return part;
  }

  /**
   * An export of what another module has.
   * @param {Part} part
   * @param {string} key
   * @param {{ from: string, keys: string[], variable?: string }} origin
   */
  passOn(part, key, { from, keys, variable }) {
    this.passesOn = true;
    part.meaning += JSON.stringify([from, keys]);
    for (const each of keys) part.names.add(exported(each));
    if (variable && !names.isNumbered(variable)) part.names.add(`:${variable}`);
    const last = keys.at(-1);
    if (last === key && key !== "default") return;
    const contents = this.module.add("name", `what is in the export ${key}`, undefined, true);
    contents.defines.push(allOf(key));
    contents.names.add(last === undefined ? EVERY_EXPORT : allOf(last));
    if (last === "default" && this.module.format !== "commonjs")
      contents.names.add(COMMONJS_EXPORTS);
  }

  /**
   * @param {string[]} keys
   * @param {Node} value
   * @param {Node} [node] As for `add`.
   * @param {string} [form] Set if the value is read only when the export is.
   */
  addValue(keys, value, node, form) {
    const { module } = this;
    const imported = forms.importIn(value);
    if (imported) module.addImport(imported, value);
    const origin = imported ? { from: imported.from, keys: [] } : module.originOf(value);
    const kind = form || imported ? "name" : module.effects.of(value);
    // One value under several names is one part, but `void 0` only announces each of them.
    const isShared = !origin && value.operator !== "void";
    for (const group of isShared ? [keys] : keys.map((key) => [key])) {
      const part = this.add(group[0], kind, node);
      for (const key of group.slice(1)) this.define(part, key);
      part.meaning = JSON.stringify([form, group, imported?.helper]);
      if (origin) this.passOn(part, group[0], origin);
      else module.reader.read(part, value, group[0]);
    }
  }

  /**
   * `export * from`, in any form.
   * @param {Node} namespace
   * @param {Node} node
   * @param {string} form
   */
  addWhole(namespace, node, form) {
    const { module } = this;
    const imported = forms.importIn(namespace);
    const origin = module.originOf(namespace);
    if (!imported && origin?.keys.length !== 0) return false;
    if (imported) module.addImport(imported, node);
    const part = module.add("load", "the export of another module's names", node);
    part.meaning = JSON.stringify([form, imported ?? origin?.from]);
    if (origin && !names.isNumbered(origin.variable)) part.names.add(`:${origin.variable}`);
    return (this.passesOn = true);
  }

  /** @param {Node} node An export statement. */
  addStatement(node) {
    const { module } = this;
    const { declaration, source, specifiers = [] } = node;
    if (source) module.addSource(node);
    if (node.type === "ExportAllDeclaration") {
      const key = node.exported && nameIn(node.exported);
      if (node.exported) this.passOn(this.add(key, "name"), key, { from: source.value, keys: [] });
      else module.add("load", "the export of another module's names", node).meaning = source.value;
      this.passesOn = true;
    } else if (node.type === "ExportDefaultDeclaration") {
      if (boundBy(declaration).length === 0 || declaration.type === "Identifier")
        return this.addValue(["default"], declaration, node);
      module.addStatement(declaration);
      this.addValue(["default"], declaration.id, undefined, "export");
    } else if (declaration) {
      module.addStatement(declaration);
      for (const name of boundBy(declaration))
        this.addValue([name], { type: "Identifier", name }, undefined, "export");
    }
    for (const each of specifiers) {
      const key = nameIn(each.exported);
      if (!source) {
        this.addValue([key], each.local, undefined, "export");
        continue;
      }
      const origin = { from: source.value, keys: [nameIn(each.local)] };
      module.addLink(origin.from, origin.keys, each);
      this.passOn(this.add(key, "name"), key, origin);
    }
  }

  /**
   * @param {Node} node
   * @returns {boolean} Whether it only exports, and has been given parts.
   */
  addExpression(node) {
    const { module } = this;
    const whole = forms.exportedWholeIn(node, module.code);
    if (whole && this.addWhole(whole, node, node.operator ?? dotted(node.callee))) return true;
    const getters = forms.gettersIn(node);
    const isVites = module.format === "vite" && /^(\w+\.\w+\()?__vite/.test(this.textOf(node));
    if (!this.arePlain && !isVites) return false;
    if (getters) {
      const isHoisted = module.parts.every(({ title }) => PRELUDE.includes(title));
      for (const { key, value, form } of getters)
        this.addValue([key], value, isHoisted ? undefined : node, `${form} ${isHoisted}`);
      return true;
    }
    const defined = forms.definedExportIn(node);
    if (defined) {
      this.addValue([defined.key], defined.value, node);
      module.parts[module.parts.length - 1].meaning += defined.form;
      return true;
    }
    const literal = literalAssignedIn(node);
    if (literal) return this.addLiteral(literal);
    const { keys, value } = forms.assignedExportsIn(node);
    if (keys.length > 0) this.addValue(keys, value, node);
    return keys.length > 0;
  }

  /** @param {Node} node */
  textOf(node) {
    return this.module.code.slice(node.start, Math.min(node.end, node.start + 40));
  }

  /** @param {Node} literal What `module.exports` is set to. */
  addLiteral(literal) {
    const { module } = this;
    /** @param {Node} each */
    const isPlain = (each) =>
      each.argument
        ? forms.importIn(each.argument) || module.originOf(each.argument)?.keys.length === 0
        : each.kind === "init" && keyOf(each) !== undefined;
    if (!literal.properties.every(isPlain)) return false;
    for (const each of literal.properties) {
      if (each.argument) {
        this.addWhole(each.argument, each, "...");
      } else {
        this.addValue([keyOf(each) ?? ""], each.value, each);
        module.parts[module.parts.length - 1].meaning += ` ${each.method}`;
      }
    }
    module.add("load", "the assignment to module.exports").meaning = "{}";
    return true;
  }

  finish() {
    const { module } = this;
    /** @type {(title: string, defines: string[], name?: string) => Part} */
    const add = (title, defines, name) => {
      const part = module.add("name", title, undefined, true);
      part.defines = defines;
      if (name) part.names.add(name);
      return part;
    };
    add("the list of exports", [OWN_EXPORTS, "/list"]).meaning = JSON.stringify([...this.keys]);
    if (this.passesOn) add("what it exports of other modules", [OWN_EXPORTS], EVERY_EXPORT);
    if (module.format !== "vite")
      for (const key of this.keys) add(`the presence of the export ${key}`, [existenceOf(key)]);
    if (module.format !== "commonjs") return;
    // Without this mark, a compiled `import lib from` gives all the exports.
    const isMarked = this.keys.has("__esModule");
    add(
      "the default export",
      isMarked ? [COMMONJS_EXPORTS] : [COMMONJS_EXPORTS, allOf("default")],
      OWN_EXPORTS,
    );
  }
}

module.exports = { Exports };
