// What Vitest's main process and its workers tell each other about outlined modules.
//
// A worker asks by a module's text, so it cannot get the probes of another.
"use strict";

// Taken now, since tests replace them with fakes.
const { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } = require("node:fs");
const { parse, stringify } = JSON;
const job = require("./job.cjs");
const { digestOf } = require("./marks.cjs");

const FOLDER = `${job.folder}/modules`;
const RECORDED = `${FOLDER}/recorded`;

/**
 * @typedef {object} Offer
 * @property {string} key
 * @property {import("./outline.cjs").Plan} plan
 * @property {string[]} ids One for each variant that has this text.
 * @property {string[]} imports Files.
 */

/** @type {Map<string, string[]>} */
const idsByPath = new Map();

/**
 * @param {string} file
 * @param {string} code
 */
function pathOf(file, code) {
  const mapStart = code.lastIndexOf("\n//# sourceMappingSource=");
  // On the way to a worker, Vitest may add comments and empty lines below the source map.
  const isLast = mapStart >= 0 && !/\n(?!\/\/|\n|$)/.test(code.slice(mapStart));
  return `${FOLDER}/${digestOf(`${file}\0${isLast ? code.slice(0, mapStart) : code}`)}`;
}

const open = () => void mkdirSync(RECORDED, { recursive: true });

const isOpen = () => existsSync(RECORDED);

/**
 * @param {string} file
 * @param {string} code
 * @param {Offer} offered
 */
function offer(file, code, offered) {
  const path = pathOf(file, code);
  const ids = [...(idsByPath.get(path) ?? []), ...offered.ids];
  idsByPath.set(path, ids);
  require("./outline_store.cjs").writeWhole(path, stringify({ ...offered, ids }));
}

/**
 * @param {string} file
 * @param {string} code
 * @returns {Offer | undefined}
 */
function offerFor(file, code) {
  try {
    return parse(readFileSync(pathOf(file, code), "utf8"));
  } catch {
    return undefined;
  }
}

/**
 * Says that a worker has reported the code that these test files ran. Whoever reads a file depends
 * on its writer, so only names are written.
 * @param {string[]} files
 * @param {string} context
 */
function addRecorded(files, context) {
  for (const file of files) writeFileSync(`${RECORDED}/${digestOf(file)}${digestOf(context)}`, "");
}

/**
 * Gives a function that says in how many projects a test file has been recorded.
 * @returns {(file: string) => number}
 */
function recordedCounts() {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const name of isOpen() ? readdirSync(RECORDED) : []) {
    const key = name.slice(0, name.length / 2);
    counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return (file) => counts.get(digestOf(file)) ?? 0;
}

module.exports = { addRecorded, isOpen, offer, offerFor, open, recordedCounts };
