// What a unit leaves for the runs that reuse it, as JSON that does not name the checkout.
"use strict";

const { readFileSync, writeFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const job = require("./job.cjs");
const { digestOf } = require("./marks.cjs");

/** Each way in which a string may start with the root, as JSON spells it, and its stand-in. */
const ROOTS = [
  [job.root, "<root>"],
  [pathToFileURL(job.root).href, "<root as a URL>"],
  [`file://${job.root}`, "<root as a decoded URL>"],
].map((pair) => pair.map((start) => JSON.stringify(`${start}/`).slice(0, -1)));

/** @type {Map<string, string>} By unit. */
const files = new Map();

/** @param {unknown} value */
const portable = (value) =>
  ROOTS.reduce((text, [root, standIn]) => text.split(root).join(standIn), JSON.stringify(value));

/**
 * @param {string} unit
 * @param {unknown} part A unit that several of the runner's projects run has a part for each.
 */
function attach(unit, part) {
  let file = files.get(unit);
  if (!file) {
    files.set(unit, (file = `attachment-${files.size}`));
    job.say({ unit, attachment: file });
  }
  writeFileSync(`${job.folder}/${file}`, `${portable(part)}\n`, { flag: "a" });
}

/**
 * Empties its attachment, so that the next run finds no part in it.
 * @param {string} unit
 */
function withdraw(unit) {
  if (files.has(unit)) writeFileSync(`${job.folder}/${files.get(unit)}`, "");
}

/**
 * @param {string} unit A reused one.
 * @returns {any[]} Empty if it has no attachment.
 */
function partsOf(unit) {
  const file = job.attachmentOf(unit);
  if (!file) return [];
  const stored = readFileSync(`${job.folder}/${file}`, "utf8");
  const text = ROOTS.reduce((each, [root, standIn]) => each.split(standIn).join(root), stored);
  return text.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/**
 * V8 counts by offsets into the code that ran, so its counts fit only code with the same layout.
 * A source map at its end may name the checkout, so `resize` allows for that.
 * @param {string} code
 */
function layoutOf(code) {
  const map = code.lastIndexOf("\n//# sourceMappingURL=data:");
  const hasMap = map >= 0 && !code.trimEnd().includes("\n", map + 1);
  const rest = hasMap ? code.slice(0, map) : code;
  return digestOf(rest.split(job.root).join("/".repeat(job.root.length)));
}

/**
 * V8 merges the ranges around a whole module only if they end at the same offset.
 * @param {any} script V8's counts for one module.
 * @param {number} end Where its code ended in the script.
 * @param {number} growth Of the source map there.
 */
function resize(script, end, growth) {
  for (const range of script.functions.flatMap((/** @type {any} */ each) => each.ranges)) {
    if (range.startOffset >= end) range.startOffset += growth;
    if (range.endOffset >= end) range.endOffset += growth;
  }
}

/**
 * Istanbul's data may hold a copy of each source, which its reports read from the disk anyway.
 * @param {Record<string, any>} coverage By file.
 */
function withoutSources(coverage) {
  const entries = Object.entries(coverage).map(([file, each]) => {
    const data = each.data ?? each;
    const map = data.inputSourceMap;
    return [file, map ? { ...data, inputSourceMap: { ...map, sourcesContent: undefined } } : data];
  });
  return Object.fromEntries(entries);
}

module.exports = { attach, layoutOf, partsOf, resize, withdraw, withoutSources };
