// Finds what a test file leaves changed for the others in its process: variables, the working
// folder, globals, built-in prototypes, and what modules export.
// docs/development/adapters.md has the format.
"use strict";

const Module = require("node:module");
const { types } = require("node:util");
const job = require("./job.cjs");
const { digestOf } = require("./marks.cjs");

// Taken now, since tests replace them with fakes.
const { getOwnPropertyDescriptor, ownKeys } = Reflect;
const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
const cwd = process.cwd.bind(process);

const BUILT_IN = [Object, Array, String, Number, Function, Promise, Date, RegExp, Map, Set];
// How far below a module's exports a change is seen.
const DEPTH = 3;
const MOST_KEYS = 2000;
const ACCESSOR = Symbol("an accessor");

/**
 * @typedef {object} Watched
 * @property {string} name
 * @property {Map<unknown, unknown>} values
 * @property {number} depth
 */

/** @type {Map<object, Watched>} */
const watched = new Map();
let folder = "";

/**
 * No getter is called, since one may do anything.
 * @param {any} object
 * @returns {Map<unknown, unknown>}
 */
function valuesOf(object) {
  if (types.isMap(object)) return new Map(Map.prototype.entries.call(object));
  if (types.isSet(object)) return new Map(Set.prototype.entries.call(object));
  const values = new Map();
  for (const key of ownKeys(object)) {
    const property = getOwnPropertyDescriptor(object, key);
    values.set(key, property && "value" in property ? property.value : ACCESSOR);
  }
  return values;
}

/**
 * Starts to watch an object, and gives it back.
 * @template Value
 * @param {string} name
 * @param {Value} object
 * @param {boolean | number} [below] Whether the objects in it are watched too.
 */
function watch(name, object, below = false) {
  const target = /** @type {any} */ (object);
  if (Object(target) !== target || watched.has(target) || types.isProxy(target)) return object;
  if (ArrayBuffer.isView(target) || target === Module) return object;
  const depth = below === true ? DEPTH : Number(below);
  try {
    const values = valuesOf(target);
    if (values.size > MOST_KEYS) return object;
    watched.set(target, { name, values, depth });
    for (const [key, value] of depth > 0 ? values : [])
      if (typeof key === "string") watch(`${name}.${key}`, value, depth - 1);
  } catch {
    // A module in a cycle has exports that are not set yet. It is watched when it is next asked for.
  }
  return object;
}

/**
 * The same in every run, as far as the value allows.
 * @param {unknown} value
 * @returns {string}
 */
function textOf(value, depth = 2) {
  if (typeof value === "function") return digestOf(sourceOf(value));
  if (Object(value) !== value) return String(value).replaceAll(job.root, "");
  if (depth === 0 || types.isProxy(value) || ArrayBuffer.isView(value)) return "an object";
  const entries = [...valuesOf(value)].slice(0, MOST_KEYS);
  return entries.map(([key, each]) => `${textOf(key, 0)}:${textOf(each, depth - 1)}`).join();
}

/**
 * Node makes many of its globals on first use.
 * @param {unknown} key
 * @param {any} value
 */
const isMadeOnDemand = (key, value) => typeof value !== "function" || value.name === key;

/** Gives what has changed since the last call. */
function takeChanges() {
  if (!folder) {
    watch("the variable ", process.env);
    watch("globalThis", globalThis);
    for (const each of [...BUILT_IN, Math, JSON, console])
      watch("name" in each ? String(each.name) : "a built-in object", each);
    for (const { name, prototype } of BUILT_IN) watch(`${name}.prototype`, prototype);
    folder = cwd();
  }
  const changes = [];
  if (folder !== cwd())
    changes.push({
      changed: "the working folder",
      to: job.nameOf((folder = cwd())),
      setting: true,
    });
  for (const [object, { name, values, depth }] of [...watched]) {
    const now = valuesOf(object);
    for (const key of now.size === values.size ? now.keys() : [...values.keys(), ...now.keys()]) {
      const [earlier, value] = [values.get(key), now.get(key)];
      if (Object.is(earlier, value) && values.has(key) === now.has(key)) continue;
      const isInTable = depth > 0 && depth < DEPTH && !values.has(key);
      const isCache =
        isInTable ||
        typeof key === "symbol" ||
        (earlier === ACCESSOR && isMadeOnDemand(key, value));
      const changed = name + (object === process.env ? "" : ".") + textOf(key, 0);
      changes.push({ changed, to: textOf(value), setting: !isCache });
      if (now.has(key)) values.set(key, value);
      else values.delete(key);
    }
  }
  return changes;
}

const forgetChanges = () => void takeChanges();

/**
 * Whether the file has left a setting.
 * @param {string} file From the root.
 */
function reportChanges(file) {
  let changes;
  try {
    changes = takeChanges();
  } catch {
    changes = [{ changed: "the process", to: `${process.hrtime.bigint()}`, setting: true }];
  }
  if (changes.length > 0) job.say(...changes.map((change) => ({ ...change, by: file })));
  return changes.some((change) => change.setting);
}

module.exports = { forgetChanges, reportChanges, watch };
