// Small questions about nodes of a JavaScript syntax tree.
"use strict";

/** @typedef {import("./outline_parser.cjs").Node} Node */

/** @param {Node} node */
const isFunction = (node) =>
  node?.type === "FunctionExpression" || node?.type === "ArrowFunctionExpression";

/**
 * @param {Node} node
 * @returns {string | undefined}
 */
const stringIn = (node) => (typeof node?.value === "string" ? node.value : undefined);

/**
 * @param {Node} node An identifier or a string.
 * @returns {string}
 */
const nameIn = (node) => node.name ?? node.value;

/**
 * The name in a member expression, property or class member, unless it has to be worked out.
 * @param {Node} node
 * @returns {string | undefined}
 */
function keyOf(node) {
  const key = node.property ?? node.key;
  if (key?.type === "Literal") return String(key.value);
  if (!key || node.computed) return undefined;
  return key.type === "PrivateIdentifier" ? `#${key.name}` : key.name;
}

/**
 * Such as `Object.keys`. Empty for anything but names and dots.
 * @param {Node} node
 * @returns {string}
 */
function dotted(node) {
  if (node?.type === "Identifier") return node.name;
  const owner = node?.type === "MemberExpression" && keyOf(node) && dotted(node.object);
  return owner ? `${owner}.${keyOf(node)}` : "";
}

/**
 * The names that a declaration or a pattern binds.
 * @param {Node} node
 * @returns {string[]}
 */
function boundBy(node) {
  switch (node?.type) {
    case "Identifier":
      return [node.name];
    case "VariableDeclaration":
      return node.declarations.flatMap(boundBy);
    case "VariableDeclarator":
    case "FunctionDeclaration":
    case "ClassDeclaration":
      return boundBy(node.id);
    case "ObjectPattern":
      return node.properties.flatMap(boundBy);
    case "ArrayPattern":
      return node.elements.flatMap(boundBy);
    case "Property":
      return boundBy(node.value);
    case "AssignmentPattern":
      return boundBy(node.left);
    case "RestElement":
      return boundBy(node.argument);
    default:
      return [];
  }
}

/**
 * A string, number or the like that is made of literals, in a way that cannot fail.
 * @param {Node} node
 * @returns {boolean}
 */
function isConstant(node) {
  switch (node.type) {
    case "Literal":
      return !node.regex && !node.bigint;
    case "TemplateLiteral":
      return node.expressions.every(isConstant);
    case "UnaryExpression":
      return isConstant(node.argument);
    case "BinaryExpression":
      return !node.operator.startsWith("in") && isConstant(node.left) && isConstant(node.right);
    default:
      return false;
  }
}

/** @param {Node} node */
const isEmptyLiteral = (node) =>
  (node.type === "ObjectExpression" && node.properties.length === 0) ||
  (node.type === "ArrayExpression" && node.elements.length === 0);

/**
 * Whether a statement may leave the list that it is in.
 * @param {Node} node
 * @returns {boolean}
 */
function mayLeave(node) {
  switch (node?.type) {
    case "ReturnStatement":
    case "ThrowStatement":
    case "BreakStatement":
    case "ContinueStatement":
      return true;
    case "IfStatement":
      return mayLeave(node.consequent) || mayLeave(node.alternate);
    case "BlockStatement":
      return node.body.some(mayLeave);
    default:
      return false;
  }
}

/**
 * What a function returns, if that is all that it does.
 * @param {Node} node
 * @returns {Node | undefined}
 */
function onlyResultOf(node) {
  if (!isFunction(node) || node.params.length > 0 || node.async || node.generator) return undefined;
  if (node.expression) return node.body;
  let { body } = node.body;
  const [first] = body;
  // Vite's getters hide that a name is not yet initialised.
  if (body.length === 1 && first.handler?.body.body.length === 0 && !first.finalizer)
    body = first.block.body;
  return body.length === 1 && body[0].type === "ReturnStatement" ? body[0].argument : undefined;
}

module.exports = {
  boundBy,
  dotted,
  isConstant,
  isEmptyLiteral,
  isFunction,
  keyOf,
  mayLeave,
  nameIn,
  onlyResultOf,
  stringIn,
};
