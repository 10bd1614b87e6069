// Keeps V8's counts with each test file, and gives them back when the file is reused. Node's own
// report and c8 both take whatever counts they find in one folder.
"use strict";

const { mkdirSync, readFileSync, readdirSync, writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const attachments = require("./attachments.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");

const VARIABLE = "NODE_V8_COVERAGE=";

let made = 0;

/** @param {any} options What ChildProcess.spawn is given. */
function folderIn({ envPairs, cwd }) {
  const pair = envPairs.find((/** @type {string} */ each) => each.startsWith(VARIABLE));
  const folder = pair?.slice(VARIABLE.length);
  return folder ? resolve(cwd ?? "", folder) : "";
}

/**
 * Whoever reads a file needs the context that wrote it, and the report must not need a unit.
 * @param {string} folder
 * @param {string} counts
 */
function handIn(folder, counts) {
  marks.whileWorkingFor(marks.SHARED, () => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/coverage-${process.pid}-${Date.now()}-${++made}.json`, counts);
  });
}

/**
 * Whether the unit had counts to give back.
 * @param {string} unit
 * @param {string} folder
 */
function restore(unit, folder) {
  const parts = attachments.partsOf(unit);
  for (const part of parts) handIn(folder, JSON.stringify(part));
  return parts.length > 0;
}

/**
 * Nothing if they cannot stand for a later run: an attachment holds no source code, and a loader's
 * output may name the checkout, which moves every offset.
 * @param {string} written
 */
function portable(written) {
  const counts = JSON.parse(written);
  const maps = Object.entries(counts["source-map-cache"] ?? {}).filter(
    ([url]) => !url.includes("/node_modules/"),
  );
  if (maps.some(([, map]) => !map.url || map.data?.sourcesContent)) return undefined;
  const result = counts.result.filter(
    (/** @type {any} */ { url }) => !url.startsWith("node:") && !url.includes(job.folder),
  );
  return { ...counts, result, "source-map-cache": Object.fromEntries(maps) };
}

/**
 * @param {string} unit
 * @param {string[]} files What V8 wrote, for each process and thread.
 */
function keep(unit, files) {
  try {
    const parts = files.map(portable);
    if (parts.every(Boolean)) for (const part of parts) attachments.attach(unit, part);
  } catch {
    // A process was killed as it wrote. Without an attachment, the unit runs again.
    attachments.withdraw(unit);
  }
}

/**
 * Gives the options with which the unit, and all that it starts, counts into a folder of its own.
 * @param {string} unit
 * @param {import("node:child_process").ChildProcess} child
 * @param {any} options
 */
function collect(unit, child, options) {
  const own = `${job.folder}/counts-${++made}`;
  mkdirSync(own);
  child.once("exit", () => {
    const files = marks.whileWorkingFor(marks.REPORT, () =>
      readdirSync(own).map((name) => readFileSync(`${own}/${name}`, "utf8")),
    );
    for (const counts of files) handIn(folderIn(options), counts);
    keep(unit, files);
  });
  const others = options.envPairs.filter(
    (/** @type {string} */ each) => !each.startsWith(VARIABLE),
  );
  return { ...options, envPairs: [...others, VARIABLE + own] };
}

module.exports = { collect, folderIn, restore };
