// Keeps outlines, and the recorder's plans, under the digest of all that went into them.
"use strict";

// Taken now, since tests replace them with fakes.
const { mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } = require("node:fs");
const { existsSync } = require("node:fs");
const { threadId } = require("node:worker_threads");
const { parse, stringify } = JSON;
const job = require("./job.cjs");
const { digestOf } = require("./marks.cjs");

const FOLDER = job.memory || `${job.folder}/outlines`;

/**
 * @typedef {object} Outlined
 * @property {string} key A digest of the code and options.
 * @property {string} path The outline's file.
 * @property {import("./outline.cjs").Plan} [plan] Undefined if the outline is a doubt.
 */

let outlinerDigest = "";

/** Another version of testwake or Node may outline the same code in another way. */
function versionOfOutliner() {
  if (outlinerDigest) return outlinerDigest;
  const names = readdirSync(__dirname).filter((name) => /^(outline|probes)/.test(name));
  const sources = names.sort().map((name) => readFileSync(`${__dirname}/${name}`, "utf8"));
  return (outlinerDigest = digestOf(process.version + sources.join("")).slice(0, 12));
}

/**
 * Others may read or write the file at the same time.
 * @param {string} path
 * @param {string} text
 */
function writeWhole(path, text) {
  const draft = `${path}.${process.pid}.${threadId}.${process.hrtime.bigint()}`;
  writeFileSync(draft, text);
  renameSync(draft, path);
}

/**
 * @param {string} code
 * @param {Omit<import("./outline.cjs").Options, "root">} options
 * @returns {Outlined | undefined} Undefined if there is no parser, or no room.
 */
function outlined(code, options) {
  const all = { ...options, root: job.root, findsState: job.isByTest };
  const key = digestOf(`${versionOfOutliner()}${stringify(all)}${code}`);
  const path = `${FOLDER}/${key.slice(0, 40)}`;
  try {
    if (existsSync(path))
      return { key, path, plan: parse(readFileSync(`${path}.json`, "utf8")).plan };
  } catch {
    // It is made again.
  }
  const made = require("./outline.cjs").outline(code, all);
  if (!made) return undefined;
  try {
    mkdirSync(FOLDER, { recursive: true });
    writeWhole(`${path}.json`, stringify({ plan: made.plan }));
    writeWhole(path, made.text);
    return { key, path, plan: made.plan };
  } catch {
    return undefined;
  }
}

module.exports = { outlined, versionOfOutliner, writeWhole };
