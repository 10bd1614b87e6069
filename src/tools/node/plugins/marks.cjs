// Tells testwake's tracer whose reads are whose. include/testwake/model/marks.hpp has the marks.
"use strict";

// Taken now, since tests replace it with a fake.
const { existsSync } = require("node:fs");

const SHARED = "";
const SEARCH = "search";
const SERVING = "serving";
// No unit needs it, so its reads only decide whether the runner starts.
const REPORT = "the runner's reports";
const LONGEST_CONTEXT = 500;

/** @typedef {"read" | "probe" | "list"} Way */

/** @type {Set<string>} */
const sent = new Set();

/** @param {string} text */
const digestOf = (text) => require("node:crypto").createHash("sha256").update(text).digest("hex");

/**
 * A mark is a path, which has a limit and cannot hold every character.
 * @param {string} context
 */
function plain(context) {
  if (context.length <= LONGEST_CONTEXT && !/[\0\n]/.test(context)) return context;
  return `${context.slice(0, 100).replace(/[\0\n]/g, "")} #${digestOf(context)}`;
}

/** @param {string} line */
const send = (line) => void existsSync(`/testwake-mark/${line}`);

/** @param {string} line */
function sendOnce(line) {
  if (!sent.has(line)) send(line);
  sent.add(line);
}

// What the tracer takes this process to work for, where an adapter has started it for a unit.
const inherited = process.env.TESTWAKE_CONTEXT ?? SHARED;
delete process.env.TESTWAKE_CONTEXT;
let workingFor = inherited;

/** @param {string} context */
const workFor = (context) => send(`in/${plain((workingFor = context))}`);

const current = () => workingFor;

/**
 * @template Result
 * @param {string} context
 * @param {() => Result} work
 */
function whileWorkingFor(context, work) {
  const earlier = current();
  workFor(context);
  try {
    return work();
  } finally {
    workFor(earlier);
  }
}

/** @param {boolean} isOn */
const runtime = (isOn) => send(isOn ? "runtime" : "runtime/off");

/** Returns when testwake has answered. */
const judge = () => send("judge");

const searchNext = () => send("search");

/** @param {string} pattern For the name of a file, with `*` as the one wildcard. */
const finds = (pattern) => sendOnce(`finds/${pattern}`);

/** @param {string} context */
const done = (context) => send(`done/${plain(context)}`);

/**
 * @param {string} context
 * @param {string} needed
 */
const need = (context, needed) => sendOnce(`need/${plain(context)}\n${plain(needed)}`);

/**
 * @param {Way} way
 * @param {string} context
 * @param {string} file Absolute.
 */
const claim = (way, context, file) => sendOnce(`${way}/${plain(context)}\n${file}`);

let workCount = 0;

/**
 * Starts a context for one run of these units in this thread. A unit's own would not do: it may
 * run in two workers at once, and the first to end would end it for both.
 * @param {string[]} units
 * @param {boolean} [isCovered] For `why`, which shows the context's name.
 */
function beginWork(units, isCovered) {
  const { threadId } = require("node:worker_threads");
  const doubt = isCovered ? ", where every byte of the code counts, because coverage is on" : "";
  const context = `its worker${doubt} #${process.pid}.${threadId}.${++workCount}`;
  for (const unit of units) need(`unit ${unit}`, context);
  workFor(context);
  return context;
}

module.exports = {
  REPORT,
  SEARCH,
  SERVING,
  SHARED,
  beginWork,
  claim,
  current,
  digestOf,
  done,
  finds,
  inherited,
  judge,
  need,
  plain,
  runtime,
  searchNext,
  whileWorkingFor,
  workFor,
};
