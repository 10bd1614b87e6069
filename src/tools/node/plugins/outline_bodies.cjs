// Reads JavaScript into parts: what each one's digest is made of, the names that it uses, the
// functions and branches in it, and where their probes go.
"use strict";

const { EVERY_EXPORT, isNumbered } = require("./outline_names.cjs");
const { boundBy, isConstant, isEmptyLiteral, keyOf, mayLeave } = require("./outline_syntax.cjs");
const { Probe } = require("./probes.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */

// A node's other fields are its meaning.
const LAYOUT = new Set(["type", "start", "end", "raw"]);
// V8 quotes an expression in the message of some errors, but never one that is in these.
const UNQUOTED = /^(ReturnStatement|ExpressionStatement|ArrowFunctionExpression|Property)$/;

class Part {
  /**
   * @param {"load" | "name" | "evaluated" | "body"} kind
   * @param {string} title
   * @param {string} place Tells it from others with that title, and stays while its owner does.
   * @param {{ start: number, end: number }} [range]
   */
  constructor(kind, title, place, range) {
    this.kind = kind;
    this.title = title;
    this.place = place;
    this.start = range?.start ?? 0;
    this.end = range?.end ?? 0;
    this.meaning = "";
    /** @type {string[]} */
    this.defines = [];
    /** @type {Set<string>} */
    this.names = new Set();
    this.bodyCount = 0;
    this.readsStack = false;
  }
}

/**
 * Taking such an argument neither fails nor runs anything, so nothing happens before the probe.
 * @param {Node} parameter
 */
function isPlain({ type, left, right, argument }) {
  if (type !== "AssignmentPattern") return (argument?.type ?? type) === "Identifier";
  return left.type === "Identifier" && (isConstant(right) || isEmptyLiteral(right));
}

class Reader {
  /**
   * @param {import("./outline_names.cjs").Names} names
   * @param {Part[]} bodies To add to.
   */
  constructor(names, bodies) {
    this.names = names;
    this.bodies = bodies;
    /** @type {[offset: number, probe: number, body: number][]} */
    this.probes = [];
    /** @type {Node[]} */
    this.path = [];
    /** @type {Map<string, number>} Where each variable was last met. */
    this.lastMet = new Map();
    this.part = bodies[0];
    // The function or top-level part, which a `var` in any of its branches changes.
    this.scope = this.part;
    this.owner = "";
    // How many classes and functions with a `this` of their own are around.
    this.depth = 0;
    this.hasProbes = true;
  }

  /**
   * @param {Part} part A top-level one.
   * @param {Node} node
   * @param {string} owner What to call the functions in it.
   * @param {boolean} [hasProbes] If not, its functions are no parts of their own.
   */
  read(part, node, owner, hasProbes = true) {
    Object.assign(this, { part, scope: part, owner, hasProbes });
    this.visit(node);
  }

  /** @param {Node} node */
  visit(node) {
    this.path.push(node);
    this.part.meaning += `(${node.type}`;
    this.visitInside(node);
    this.part.meaning += ")";
    this.path.pop();
  }

  /** @param {Node} node */
  visitInside(node) {
    switch (node.type) {
      case "Identifier":
        return this.visitVariable(node);
      case "Literal":
        // Node's acorn may know more than its V8 does.
        if (node.regex) RegExp(node.regex.pattern, node.regex.flags);
        if (node.value === "stack") this.part.readsStack = true;
        this.part.meaning += typeof node.value === "string" ? JSON.stringify(node.value) : node.raw;
        return;
      case "FunctionDeclaration":
        if (this.part !== this.scope) this.scope.meaning += ` hoists ${node.id.name}`;
        return this.visitFunction(node);
      case "FunctionExpression":
      case "ArrowFunctionExpression":
        return this.visitFunction(node);
      case "BlockStatement":
        return this.visitStatements(node.body, node.start);
      case "ClassBody":
        this.depth += 2;
        this.visitFields(node);
        this.depth -= 2;
        return;
      case "SwitchCase":
        return this.visitCase(node);
      case "VariableDeclaration":
        if (node.kind === "var" && this.part !== this.scope)
          this.scope.meaning += ` hoists ${boundBy(node)}`;
        if (node.kind.endsWith("using") && !("DisposableStack" in globalThis))
          throw new SyntaxError("using");
        break;
      case "AwaitExpression":
      case "ForOfStatement":
        if (this.scope.kind !== "body" && node.await !== false) this.scope.meaning += " awaits";
        break;
      case "ThisExpression":
        if (this.depth <= 1) this.names.addThis(this.part.names, this.path);
        break;
      case "ImportExpression":
        this.part.names.add(EVERY_EXPORT);
        break;
    }
    this.visitFields(node);
  }

  /** @param {Node} node */
  visitVariable({ name, start }) {
    const from = isNumbered(name) && this.names.imported.get(name)?.from;
    this.part.meaning += from ? JSON.stringify(from) : ` ${name}`;
    this.lastMet.set(name, start);
    this.names.addVariable(this.part.names, this.path);
  }

  /** @param {Node} node */
  visitFields(node) {
    for (const field in node) {
      const value = node[field];
      if (LAYOUT.has(field) || value === null || value === false) continue;
      this.part.meaning += ` ${field}`;
      if (Array.isArray(value)) {
        for (const each of value) {
          if (each) this.visit(each);
          else this.part.meaning += "()";
        }
      } else if (!value?.type) {
        this.part.meaning += JSON.stringify(value);
      } else if ((field === "property" || field === "key") && keyOf(node) !== undefined) {
        this.visitKey(node, keyOf(node) ?? "");
      } else if (this.isBranch(node, field)) {
        this.visitBranch(value);
      } else {
        this.visit(value);
      }
    }
  }

  /**
   * @param {Node} node
   * @param {string} key
   */
  visitKey(node, key) {
    this.part.meaning += (node.property ?? node.key).type + JSON.stringify(key);
    if (key === "stack") this.part.readsStack = true;
    const parent = this.path[this.path.length - 2];
    this.names.addKey(this.part.names, key, parent?.callee === node ? parent : undefined);
  }

  /**
   * @param {Node} node
   * @param {string} field
   */
  isBranch({ type }, field) {
    if (field === "body") return /^(For|While|DoWhile|Catch)/.test(type);
    if (type === "IfStatement") return field !== "test";
    const isArm = type === "ConditionalExpression" && field !== "test";
    if (!isArm && !(type === "LogicalExpression" && field === "right")) return false;
    // Every test that loads the file would have run it.
    if (this.part.kind === "name" || this.part.kind === "evaluated") return false;
    let at = this.path.length - 2;
    while (/^(Conditional|Logical)Expression$/.test(this.path[at]?.type)) at--;
    const around = this.path[at] ?? {};
    const target = around.type === "AssignmentExpression" ? around.left : around.id;
    return UNQUOTED.test(around.type) || (Boolean(target) && !target.type.endsWith("Pattern"));
  }

  /**
   * Reads a body of its own.
   * @param {string} title
   * @param {{ start: number, end: number }} range
   * @param {(probe: (offset: number, probe: number) => void) => void} read
   */
  inBody(title, range, read) {
    if (!this.hasProbes) return read(() => {});
    const outer = this.part;
    const place = `${outer.place}.${outer.bodyCount++}`;
    outer.meaning += "{}";
    this.part = new Part("body", title, place, range);
    const index = this.bodies.push(this.part) - 1;
    read((offset, probe) => this.probes.push([offset, probe, index]));
    this.part = outer;
  }

  get branchTitle() {
    return this.owner ? `a branch of ${this.owner}` : "a top-level branch";
  }

  /** @param {Node} node */
  visitBranch(node) {
    this.inBody(this.branchTitle, node, (probe) => this.visitProbed(node, probe));
  }

  /**
   * @param {Node} node
   * @param {(offset: number, probe: number) => void} probe
   */
  visitProbed(node, probe) {
    if (node.type === "BlockStatement") {
      const directive = node.body.findLast((/** @type {Node} */ each) => "directive" in each);
      probe(directive?.end ?? node.start + 1, Probe.STATEMENT);
      return this.visit(node);
    }
    const isStatement = /(Statement|Declaration)$/.test(node.type);
    probe(node.start, isStatement ? Probe.BLOCK : Probe.SEQUENCE);
    this.visit(node);
    probe(node.end, isStatement ? Probe.BLOCK_END : Probe.SEQUENCE_END);
  }

  /** @param {Node} node */
  nameFor(node) {
    const [parent = {}, , grandparent] = this.path.slice(-4, -1).reverse();
    const member = parent.key ? parent : parent.left?.property && parent.left;
    const key = member && keyOf(member);
    if (!key) return node.id?.name ?? parent.id?.name ?? this.owner;
    const owner = grandparent?.id?.name ?? this.owner;
    return owner ? `${owner}.${key}` : key;
  }

  /** @param {Node} node */
  visitFunction(node) {
    const { params, id, async, generator } = node;
    const { scope, owner, depth } = this;
    const length = params.findIndex((/** @type {Node} */ each) => each.right || each.argument);
    // These show without a call.
    this.part.meaning += ` ${id?.name} ${async} ${generator} ${length < 0 ? params.length : length}`;
    this.owner = this.nameFor(node);
    if (node.type !== "ArrowFunctionExpression") this.depth++;
    const visitParameters = () => params.forEach((/** @type {Node} */ each) => this.visit(each));
    const arePlain = params.every(isPlain);
    if (!arePlain) visitParameters();
    this.inBody(this.owner ? `the function ${this.owner}` : "a function", node, (probe) => {
      this.scope = this.part;
      if (arePlain) visitParameters();
      this.visitProbed(node.body, probe);
    });
    Object.assign(this, { scope, owner, depth });
  }

  /** @param {Node} node */
  visitCase({ test, consequent }) {
    if (test) this.visit(test);
    if (consequent.length === 0) return;
    // All cases have one scope, and a function is there before its case is reached.
    this.part.meaning += ` declares ${consequent.flatMap(boundBy)}`;
    const range = { start: consequent[0].start, end: consequent.at(-1).end };
    if (consequent.some(isHoisted)) return this.visitStatements(consequent, 0);
    this.inBody(this.branchTitle, range, (probe) => {
      probe(range.start, Probe.STATEMENT);
      this.visitStatements(consequent, 0);
    });
  }

  /**
   * What follows a statement that may leave is a branch too.
   * @param {Node[]} statements
   * @param {number} scopeStart
   */
  visitStatements(statements, scopeStart) {
    for (const [at, statement] of statements.entries()) {
      this.visit(statement);
      if (at + 1 === statements.length || !mayLeave(statement)) continue;
      const rest = statements.slice(at + 1);
      if (rest.some(isHoisted)) continue;
      const shadowing = rest
        .flatMap(boundBy)
        .filter((name) => (this.lastMet.get(name) ?? -1) >= scopeStart);
      this.part.meaning += ` declares ${shadowing}`;
      const range = { start: rest[0].start, end: rest[rest.length - 1].end };
      return this.inBody(this.branchTitle, range, (probe) => {
        probe(statement.end, Probe.STATEMENT);
        this.visitStatements(rest, scopeStart);
      });
    }
  }
}

/** @param {Node} node */
const isHoisted = (node) => node.type === "FunctionDeclaration" || node.type === "LabeledStatement";

module.exports = { Part, Reader };
