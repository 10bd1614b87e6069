// Finds the code by which one test may leave something in memory for another.
//
// Code that the project has not written may keep anything, so every use of it counts, but for the
// language's own objects and a test's assertions.
"use strict";

const { boundBy, dotted, isFunction, keyOf, stringIn } = require("./outline_syntax.cjs");

/** @typedef {import("./outline_parser.cjs").Node} Node */
/**
 * @typedef {object} State Bodies are counted as in the outline, and -1 stands for the whole file.
 * @property {[body: number, owner: number][]} writes Each changes something that it has not made.
 *   If there is an owner, that is only something which a call of the owner has made.
 * @property {number[]} keeps Each may make something that changes with no such write.
 * @property {number[]} appends Each adds to a file, which is mere output unless that is read back.
 */
/** @typedef {{ names: Map<string, Variable>, outer?: Scope, owner?: Node, isTop?: true }} Scope */
/** @typedef {{ owner?: Node, isNew: boolean, isPattern: boolean }} Variable */
/** @typedef {[(() => void)[], (() => void)[]]} Rounds */

/** @param {string} words */
const anyOf = (words) => new RegExp(`^(${words.trim().split(/\s+/).join("|")})$`);

const STATELESS_GLOBAL = anyOf(`
  undefined NaN Infinity arguments Object Array String Number Boolean BigInt Symbol Math JSON Date
  RegExp Map Set WeakMap WeakSet Promise Reflect Intl \\w*Error (Big)?(Int|Uint|Float)\\d+\\w*Array
  ArrayBuffer DataView Buffer URL URLSearchParams TextEncoder parseInt parseFloat isNaN isFinite
  (en|de)codeURI(Component)? structuredClone console module exports __dirname __filename
  __vite_ssr_(exports|exportName|exportAll|import_meta)__`);
const TEST_GLOBAL = anyOf("[fx]?(test|it|describe) expect (before|after)(Each|All)");
const STATELESS_MODULE = anyOf("(node:)?(assert(/strict)?|path|url)");
const TEST_MODULE = anyOf("node:test vitest @jest/globals .*/node_modules/vitest/dist/index.js");
const STATELESS_TEST_KEY = anyOf(`
  default suite only skip todo each for skipIf runIf fails failing sequential onTest\\w+ expectTypeOf
  assertType assert equal strictEqual deepEqual ok throws not soft any anything \\w+Containing
  stringMatching closeTo assertions hasAssertions unreachable fail`);
// All the methods of those globals and their objects that change one.
const CHANGES = anyOf(`
  push pop shift unshift splice sort reverse fill copyWithin (set|write|swap|getOrInsert)\\w* copy add
  append delete clear exec test compile next return throw assign define\\w+ deleteProperty freeze seal
  preventExtensions __define\\w+ resize transfer\\w* encodeInto captureStackTrace`);
const CHANGES_ARGUMENT = anyOf("Object Reflect Error");
// These lead to others' code. What a promise goes on to do may fall into another test's time.
const OTHERS_KEY = anyOf("mock jest vitest require then catch finally");
const RUNS_AND_WAITS = anyOf("default test it (before|after)(Each|All)?");
const COPIES = anyOf("slice map filter split concat flat flatMap keys entries from toSorted");

/** @param {Node} node */
const isNew = (node) =>
  /^(Array|Object)Expression$|^Literal$/.test(node?.type) ||
  (node?.type === "NewExpression" && /^(Map|Set|Array|Date|RegExp)$/.test(node.callee.name)) ||
  (node?.type === "CallExpression" && node.callee.object && COPIES.test(keyOf(node.callee) ?? ""));

/**
 * The fixed keys that are taken from the last node of a path, and whether the result is called.
 * @param {Node[]} path
 */
function keysAt(path) {
  const keys = [];
  let at = path.length - 1;
  for (; path[at - 1].object === path[at]; at--) keys.push(keyOf(path[at - 1]) ?? "");
  // As in `(0, vitest.test)(...)`.
  if (path[at - 1].type === "SequenceExpression") at--;
  return { keys, isCalled: (path[at - 1].callee ?? path[at - 1].tag) === path[at] };
}

/**
 * @param {string} from
 * @param {string[]} keys
 * @param {boolean} isCalled
 */
function isStateless(from, keys, isCalled) {
  if (TEST_MODULE.test(from))
    return isCalled && keys.every((key) => TEST_GLOBAL.test(key) || STATELESS_TEST_KEY.test(key));
  return STATELESS_MODULE.test(from) || isOwn(from);
}

/** @param {string} from */
const isOwn = (from) => /^\.{0,2}(\/|$)/.test(from) && !from.includes("/node_modules/");

class Search {
  /** @param {import("./outline_module.cjs").Module} module */
  constructor({ bodies, format, names }) {
    this.format = format;
    this.bodies = bodies;
    this.imported = names.imported;
    /** @type {State} */
    this.found = { writes: [], keeps: [], appends: [] };
    /** @type {Node[]} */
    this.path = [];
    /** @type {Scope} */
    this.scope = { names: new Map(), isTop: true };
    /** @type {Rounds} For when every variable is known, in two rounds. */
    this.later = [[], []];
  }

  /** @param {Node} [node] */
  bodyAround(node) {
    let [found, least] = [-1, Infinity];
    for (const [at, { start, end }] of this.bodies.entries()) {
      const holds = node && start <= node.start && node.end <= end;
      if (holds && end - start <= least) [found, least] = [at, end - start];
    }
    return found;
  }

  /**
   * @param {Node[]} path
   * @param {Node} [owner]
   */
  write(path, owner) {
    const around = path.findLast((node) => node.params || node.type === "PropertyDefinition");
    // A field gets its value with no probe of its own.
    if (around && !around.params && !around.static) return void this.found.writes.push([-1, -1]);
    if (owner && owner === around && !owner.async) return;
    const body = this.bodyAround(path.at(-1));
    const owning = owner ? this.bodies.findLastIndex((each) => isOf(each, owner)) : -1;
    if (body >= 0) this.found.writes.push([body, owning]);
  }

  /** @param {Node[]} path */
  keep(path) {
    const isField = path.some((node) => node.type === "PropertyDefinition");
    this.found.keeps.push(isField ? -1 : this.bodyAround(path.at(-1)));
  }

  /** @param {Node[]} path */
  useOthersCode(path) {
    this.write(path);
    this.keep(path);
  }

  /**
   * @param {0 | 1} round
   * @param {string} name
   * @param {(variable: Variable | undefined, path: Node[], isTop: boolean) => void} use
   */
  withVariable(round, name, use) {
    const [inner, path] = [this.scope, [...this.path]];
    this.later[round].push(() => {
      /** @type {Scope | undefined} */
      let scope = inner;
      while (scope && !scope.names.has(name)) scope = scope.outer;
      use(scope?.names.get(name), path, Boolean(scope?.isTop));
    });
  }

  /**
   * @param {string[]} names
   * @param {Node} [value]
   * @param {boolean} [isHoisted]
   */
  declare(names, value, isHoisted = false) {
    let { scope } = this;
    while (isHoisted && scope.outer && scope.outer.owner === scope.owner) scope = scope.outer;
    for (const name of names) {
      const only = scope.names.has(name) ? undefined : value;
      // With these flags, a search changes its pattern.
      const isPattern = Boolean(only?.regex) && !/[gy]/.test(only?.regex.flags);
      scope.names.set(name, { owner: scope.owner, isNew: isNew(only), isPattern });
    }
  }

  /** @param {Node} target What is assigned to. */
  assign(target) {
    if (target?.object) return this.change(target.object);
    if (target?.type !== "Identifier") {
      const inner = target?.properties ?? target?.elements ?? [];
      const only = target?.expression ?? target?.left ?? target?.argument ?? target?.value;
      return void [...inner, ...(only?.type ? [only] : [])].forEach((each) => this.assign(each));
    }
    this.withVariable(0, target.name, (variable, path) => {
      if (variable) variable.isNew = variable.isPattern = false;
      this.write(path, variable?.owner);
    });
  }

  /**
   * @param {Node} object
   * @param {boolean} [isSearch]
   */
  change(object, isSearch) {
    const at = this.path.findLastIndex((node) => /^Function|^PropertyDefinition/.test(node.type));
    const isBeingMade =
      object?.type === "ThisExpression" &&
      this.path[at - 1]?.kind === "constructor" &&
      this.scope.owner === this.path[at];
    if (isBeingMade || isNew(object)) return;
    if (object?.type !== "Identifier") return this.write(this.path);
    this.withVariable(1, object.name, (variable, path) => {
      if (isSearch && variable?.isPattern) return;
      this.write(path, variable?.isNew ? variable.owner : undefined);
    });
  }

  /** @param {Node} node A member expression, or a property of a pattern. */
  useKey(node) {
    const [key, parent] = [keyOf(node), this.path[this.path.length - 2]];
    const isCalled = parent.callee === node;
    if (OTHERS_KEY.test(key ?? "")) return this.useOthersCode(this.path);
    if (key === undefined ? !isCalled : !CHANGES.test(key)) return;
    const isOfGlobal = CHANGES_ARGUMENT.test(node.object?.name);
    const isSearch = key === "test" || key === "exec";
    if (isCalled) return this.change(isOfGlobal ? parent.arguments[0] : node.object, isSearch);
    // As in `list.forEach(seen.add, seen)`.
    if (parent.arguments?.includes(node) && parent.arguments.length > 1) this.write(this.path);
    // It may be called under another name.
    const object = node.object ?? this.path[this.path.length - 3].init;
    const isBorrowed = parent.object === node && /^(call|apply|bind)$/.test(keyOf(parent) ?? "");
    const isTaken = (/^[A-Z]/.test(dotted(object)) || isNew(object)) && parent.operator !== "&&";
    if (isBorrowed || isTaken) this.useOthersCode(this.path);
  }

  /** @param {Node} node */
  useVariable({ name }) {
    this.withVariable(1, name, (variable, path, isTop) => {
      const imported = isTop ? this.imported.get(name) : undefined;
      const isRequire = !variable && /^(require|__vite_ssr_import__)$/.test(name);
      const call = path[path.length - 2];
      const from = isRequire && call.callee?.name === name && stringIn(call.arguments[0]);
      const { keys, isCalled } = keysAt(from ? path.slice(0, -1) : path);
      if (from && isOwn(from)) return this.write(path);
      let isHarmless = Boolean(variable) || STATELESS_GLOBAL.test(name);
      const [module, way] = [imported?.from ?? from, [...(imported?.keys ?? []), ...keys]];
      if (module && /^(node:)?fs$/.test(module) && way.at(-1) === "appendFileSync")
        return void this.found.appends.push(this.bodyAround(call));
      if (module) isHarmless = isStateless(module, way, isCalled);
      else if (!variable && TEST_GLOBAL.test(name))
        isHarmless = isStateless("vitest", keys, isCalled);
      else if (!variable && name === "process") isHarmless = /^(env|platform)$/.test(keys[0]);
      if (!isHarmless) this.useOthersCode(path);
      else if (!variable && name === "Promise") this.keep(path);
    });
  }

  /** What follows an `await` may fall into another test's time, unless the runner waits for it. */
  wait() {
    const at = this.path.findLastIndex((node) => node.params);
    if (at < 0 && this.format === "vite") return;
    let callee = this.path[at - 1]?.arguments?.includes(this.path[at]) && this.path[at - 1].callee;
    // As in `test.each(table)(...)` and `(0, vitest.test)(...)`.
    while (callee?.callee || callee?.expressions)
      callee = callee.callee ?? callee.expressions.at(-1);
    const [name, ...keys] = dotted(callee).split(".");
    this.withVariable(1, name, (variable, path, isTop) => {
      const imported = isTop ? this.imported.get(name) : undefined;
      const way = imported ? [...imported.keys, ...keys] : [name, ...keys];
      const isRunners = imported ? TEST_MODULE.test(imported.from) : !variable;
      const isTest = RUNS_AND_WAITS.test(way[0] ?? "default") && !/describe|suite/.test(way.join());
      if (!isRunners || !isTest) this.useOthersCode(path);
    });
  }

  /** @param {Node} node */
  visit(node) {
    const { scope } = this;
    const parent = this.path.at(-1);
    const { type } = node;
    this.path.push(node);
    if (/^(Function|Class)Declaration$/.test(type)) this.declare(boundBy(node));
    if (isFunction(node) || /^(FunctionD|ClassE|For|Catch|Switch(St)|(Static)?Block)/.test(type))
      this.scope = { names: new Map(), outer: scope, owner: node.params ? node : scope.owner };
    if (/^(Function|Class)Expression$/.test(type)) this.declare(boundBy(node.id));
    for (const each of node.params ?? [node.param]) this.declare(boundBy(each));
    if (type === "VariableDeclarator")
      this.declare(boundBy(node), node.id.name && node.init, parent.kind === "var");
    if (type === "ImportDeclaration")
      this.declare(node.specifiers.map((/** @type {Node} */ each) => each.local.name));

    if (type === "Identifier") this.useVariable(node);
    else if (/^(AssignmentExpression|For(In|Of)Statement)$/.test(type)) this.assign(node.left);
    else if (type === "UpdateExpression" || node.operator === "delete") this.assign(node.argument);
    else if (type === "MemberExpression" || parent?.type === "ObjectPattern") this.useKey(node);
    else if (/^(Yield|Import)Expression$|^WithStatement$/.test(type)) this.useOthersCode(this.path);
    else if (node.source && type !== "ImportDeclaration" && !isOwn(node.source.value))
      this.keep(this.path);
    if (type === "AwaitExpression" || node.await || node.kind === "await using") this.wait();

    const isImport =
      type === "ImportDeclaration" ||
      (type === "VariableDeclarator" && scope.isTop && this.imported.has(boundBy(node)[0]));
    if (!isImport) this.visitInside(node);
    this.scope = scope;
    this.path.pop();
  }

  /** @param {Node} node */
  visitInside(node) {
    for (const [field, value] of Object.entries(node)) {
      const isName = /^(key|property|label|meta|exported)$/.test(field) && !node.computed;
      if (isName || (node.source && field === "specifiers")) continue;
      for (const each of [value].flat()) if (typeof each?.type === "string") this.visit(each);
    }
  }
}

/** @type {(part: { start: number, end: number }, node: Node) => boolean} */
const isOf = ({ start, end }, node) => start === node.start && end === node.end;

/**
 * @param {import("./outline_module.cjs").Module} module
 * @param {Node[]} statements
 * @returns {State}
 */
function stateIn(module, statements) {
  const search = new Search(module);
  for (const statement of statements) search.visit(statement);
  for (const each of search.later.flat()) each();
  const writes = new Map(search.found.writes.map((each) => [each.join(), each]));
  return { ...search.found, writes: [...writes.values()], keeps: [...new Set(search.found.keeps)] };
}

module.exports = { stateIn };
