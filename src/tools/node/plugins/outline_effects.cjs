// Says what evaluating an expression at the top of a module may do: nothing, fail, or anything.
"use strict";

const { dotted, isConstant, isEmptyLiteral, isFunction, keyOf } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */
/** @typedef {"name" | "evaluated" | "load"} Kind */

// These are the same in every test's environment. Another global may be missing in some.
const STANDARD = new Set(
  `undefined NaN Infinity Array BigInt Boolean Date Error Function JSON Map Math Number Object
   Promise RangeError Reflect RegExp Set String Symbol SyntaxError TypeError Uint8Array WeakMap
   WeakSet`.split(/\s+/),
);
const COLLECTION = /^(Weak)?(Map|Set)$/;
const CALCULATION =
  /^(BigInt|Number|RegExp|String|Symbol(\.for)?|Object\.(create|keys)|Math\.(?!random)\w+)$/;

/** @param {Kind[]} kinds */
const worstOf = (kinds) =>
  kinds.includes("load") ? "load" : kinds.includes("evaluated") ? "evaluated" : "name";

class Effects {
  /**
   * @param {Set<string>} declared All of the module's variables.
   * @param {Set<string>} ready Those that have a value by now.
   */
  constructor(declared, ready) {
    this.declared = declared;
    this.ready = ready;
  }

  /** @param {Node} node */
  isStandard(node) {
    const [first] = dotted(node).split(".");
    return STANDARD.has(first) && !this.declared.has(first);
  }

  /**
   * @param {Node[]} nodes
   * @param {Kind} [least]
   * @returns {Kind}
   */
  ofAll(nodes, least = "name") {
    return worstOf([least, ...nodes.map((each) => this.of(each))]);
  }

  /**
   * @param {Node} node
   * @returns {Kind}
   */
  of(node) {
    if (!node || isFunction(node) || isConstant(node)) return "name";
    switch (node.type) {
      case "Literal":
      case "FunctionDeclaration":
        return "name";
      case "Identifier":
        if (this.ready.has(node.name) || this.isStandard(node)) return "name";
        return this.declared.has(node.name) ? "evaluated" : "load";
      case "ArrayExpression":
        return this.ofAll(node.elements);
      case "ObjectExpression":
        return this.ofAll(node.properties);
      case "Property":
      case "MethodDefinition":
        return worstOf([this.ofKey(node), this.of(node.value)]);
      case "PropertyDefinition":
        return worstOf([this.ofKey(node), node.static ? this.of(node.value) : "name"]);
      case "ClassDeclaration":
      case "ClassExpression": {
        const isSure = !node.superClass || /^\w*Error$/.test(node.superClass.name ?? "");
        const least = isSure && !this.declared.has(node.superClass?.name) ? "name" : "evaluated";
        return this.ofAll([node.superClass, ...node.body.body], least);
      }
      case "MemberExpression":
        if (node.object.type === "Identifier" && this.isStandard(node)) return "name";
        // TypeScript reads a module's own constants from there.
        if (dotted(node.object) === "exports" && keyOf(node)) return "evaluated";
        return this.ofAll([node.object, node.computed && node.property], "evaluated");
      case "ChainExpression":
        return this.of(node.expression);
      case "SpreadElement":
        return this.ofAll([node.argument], "evaluated");
      case "UnaryExpression":
        return node.operator === "delete" ? "load" : this.ofAll([node.argument], "evaluated");
      case "BinaryExpression":
        return this.ofAll([node.left, node.right], "evaluated");
      case "LogicalExpression":
        return this.ofChoice([node.left, node.right]);
      case "ConditionalExpression":
        return this.ofChoice([node.test, node.consequent, node.alternate]);
      case "TemplateLiteral":
        return this.ofAll(node.expressions, "evaluated");
      case "CallExpression":
      case "NewExpression":
        return this.ofCall(node);
      default:
        return "load";
    }
  }

  /**
   * One test's loading the file does not show that an arm which it did not take can be evaluated.
   * @param {Node[]} nodes
   * @returns {Kind}
   */
  ofChoice([test, ...arms]) {
    return isConstant(test) || this.ofAll(arms) === "name" ? this.ofAll([test, ...arms]) : "load";
  }

  /**
   * @param {Node} node
   * @returns {Kind}
   */
  ofKey({ computed, key, static: isStatic }) {
    if (!computed) return "name";
    const isSure = this.isStandard(key) || (isConstant(key) && !isStatic);
    return this.ofAll([key], isSure ? "name" : "evaluated");
  }

  /**
   * @param {Node} node
   * @returns {Kind}
   */
  ofCall(node) {
    const { callee, arguments: given, type } = node;
    const members = enumMembersOf(node);
    if (members) {
      const isFresh = isEmptyLiteral(given[0]);
      return isFresh ? this.ofMembers(members, callee) : "load";
    }
    const name = this.isStandard(callee) ? dotted(callee) : "";
    const isNew = type === "NewExpression";
    if (isNew && COLLECTION.test(name)) {
      const isSure = given.length === 0 || (name === "Set" && given[0].type === "ArrayExpression");
      return this.ofAll(given, isSure ? "name" : "evaluated");
    }
    if (!isNew && name === "Object.freeze" && /^(Object|Array)Expression$/.test(given[0]?.type))
      return this.ofAll(given);
    if (!isNew && /^Symbol(\.for)?$/.test(name) && given.every(isConstant)) return "name";
    return CALCULATION.test(name) ? this.ofAll(given, "evaluated") : "load";
  }

  /**
   * @param {Node[]} members An enum's keys and values.
   * @param {Node} filler The function that assigns them.
   * @returns {Kind}
   */
  ofMembers(members, filler) {
    const own = new Set([filler.params[0].name, ...this.ready]);
    return new Effects(this.declared, own).ofAll(members);
  }
}

/**
 * The keys and values of an enum, in the form that all compilers give it:
 * `(function (E) { E[E["A"] = 0] = "A"; return E; })(...)`.
 * @param {Node} node
 * @returns {Node[] | undefined}
 */
function enumMembersOf({ type, callee, arguments: given }) {
  if (type !== "CallExpression" || !isFunction(callee) || given.length !== 1) return undefined;
  const { params, body, async, generator, expression } = callee;
  const name = params.length === 1 && params[0].name;
  if (!name || async || generator || expression) return undefined;
  /** @type {Node[]} */
  const members = [];
  /** @type {(node: Node) => boolean} */
  const isAssignment = (node) => {
    if (node?.operator !== "=" || node.left.object?.name !== name) return false;
    const { property, computed } = node.left;
    members.push(node.right);
    return computed ? isConstant(property) || isAssignment(property) : true;
  };
  const isEnum = body.body.every((/** @type {Node} */ each) =>
    each.type === "ReturnStatement" ? each.argument?.name === name : isAssignment(each.expression),
  );
  return isEnum ? members : undefined;
}

module.exports = { Effects, enumMembersOf, worstOf };
