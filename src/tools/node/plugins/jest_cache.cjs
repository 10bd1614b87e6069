// Keeps Jest's transform cache from hiding an input.
//
// A transformer's cache key covers its module and its settings, but not a file that a plug-in
// inlines, nor the plug-in's own code. So under testwake, transformed modules go to a folder of
// their own, with a log of all else that was read to make them. Each run reads those files again,
// where the tracer sees it, and starts a new folder if one of them differs.
"use strict";

// Taken now, since these are about to be followed.
const {
  appendFileSync,
  mkdirSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} = require("node:fs");
const { randomUUID } = require("node:crypto");
const { basename, dirname, join } = require("node:path");
const job = require("./job.cjs");
const manifests = require("./manifests.cjs");
const marks = require("./marks.cjs");
const { SPAWN_CALLS, before, beforeFileCalls, callers, ending } = require("./wrapping.cjs");

/** @typedef {import("./marks.cjs").Way} Way */
/** @typedef {[way: Way | "unseen" | "settings", file: string]} Call */
/** @typedef {{ file?: string, isTypeScript?: boolean }} Transforming */

// Names the folder of each of Jest's projects, for the workers.
const CHOICES = `${job.folder}/jest-caches.json`;
// Another run may still be using a folder that this one has left behind.
const KEPT_MILLISECONDS = 3600_000;

/** @type {Record<string, string> | undefined} By project. */
let folders;
/** @type {Map<string, { known: Set<string>, next: number }>} By folder. `next` is in `calls`. */
const logs = new Map();
/** @type {Call[]} All that this process's transformers have made. */
const calls = [];
/** @type {Set<string>} The same, for look-up. */
const noted = new Set();
/** @type {Set<Transforming>} */
const transforming = new Set();
let isPaused = false;

/** @param {Call} call */
function stateOf([way, file]) {
  try {
    if (way === "unseen") return randomUUID();
    if (way === "read") return marks.digestOf(readFileSync(file, "latin1"));
    if (way === "list") return marks.digestOf(readdirSync(file).sort().join("/"));
    return manifests.unclaimed(() =>
      way === "settings"
        ? marks.digestOf(readFileSync(file, "latin1"))
        : String(statSync(file, { throwIfNoEntry: false })?.isDirectory()),
    );
  } catch {
    return "";
  }
}

/**
 * @param {string} folder
 * @returns {[...Call, state: string][] | undefined} Nothing if the log is missing or damaged.
 */
function logOf(folder) {
  try {
    const lines = new Set(readFileSync(join(folder, "reads"), "utf8").split("\n"));
    return [...lines].flatMap((line) => (line ? [JSON.parse(line)] : []));
  } catch {
    return undefined;
  }
}

/** @param {any} config A project's. */
function chooseFolder(config) {
  const base = join(config.cacheDirectory, `jest-transform-cache-${config.id}-testwake-1`);
  mkdirSync(base, { recursive: true });
  const known = readdirSync(base).sort();
  const newest = join(base, known.at(-1) ?? "none");
  if (logOf(newest)?.every(([way, file, state]) => stateOf([way, file]) === state)) return newest;
  for (const [at, name] of known.slice(1).entries()) {
    if (Date.now() - parseInt(name, 10) > KEPT_MILLISECONDS)
      rmSync(join(base, known[at]), { recursive: true, force: true });
  }
  const start = Math.max(Date.now(), (parseInt(known.at(-1) ?? "", 10) || 0) + 1);
  const folder = join(base, `${start}-${randomUUID()}`);
  mkdirSync(folder);
  writeFileSync(join(folder, "reads"), "");
  return folder;
}

/**
 * In the main process, before any test starts. Throws if Jest's cache cannot be written.
 * @param {any[]} configs
 */
function chooseFolders(configs) {
  folders = Object.fromEntries(configs.map((each) => [each.id, chooseFolder(each)]));
  writeFileSync(CHOICES, JSON.stringify(folders));
}

/** In a worker. */
function takeFolders() {
  folders = JSON.parse(readFileSync(CHOICES, "utf8"));
}

/**
 * @param {any} config
 * @param {string} entry Where Jest would keep a transformed module.
 * @param {string} salt What else that module is made from.
 */
function entryFor(config, entry, salt) {
  const folder = folders?.[config.id];
  const name = entry.slice(dirname(dirname(entry)).length);
  return folder ? join(folder, salt ? `${name}_${salt.slice(0, 32)}` : name) : entry;
}

/**
 * Has to come before an entry is written. A plug-in may keep what it read for any later module.
 * @param {any} config
 */
function logCalls(config) {
  const folder = folders?.[config.id];
  if (!folder) return;
  let log = logs.get(folder);
  if (!log) {
    log = { known: new Set(logOf(folder)?.map(([way, file]) => `${way} ${file}`)), next: 0 };
    logs.set(folder, log);
  }
  let lines = "";
  for (const call of calls.slice(log.next)) {
    if (log.known.has(call.join(" ")) || call[1].startsWith(`${config.cacheDirectory}/`)) continue;
    lines += `${JSON.stringify([...call, stateOf(call)])}\n`;
  }
  log.next = calls.length;
  if (lines) appendFileSync(join(folder, "reads"), lines);
}

/**
 * @param {Transforming} work
 * @param {() => any} call It may be asynchronous.
 */
function whileTransforming(work, call) {
  transforming.add(work);
  return ending(call, () => transforming.delete(work));
}

/** The frame that has called Node. For the load of a module, it is one of Node's own. */
function caller() {
  const frames = callers(20).split("\n").slice(1);
  const found = frames.find(
    (frame) => !frame.includes(job.folder) && !/node:fs|graceful-fs|<anonymous>\)$/.test(frame),
  );
  return found ?? "";
}

/** @param {Call} call */
function noteCall(call) {
  const [way, file] = call;
  if (transforming.size === 0 || isPaused || noted.has(call.join(" "))) return;
  const works = [...transforming];
  if (works.some((each) => each.file === file)) return;
  // jest_types.cjs puts these in the key of each module that they matter for.
  const isTypeScript = works.every((each) => each.isTypeScript);
  if (isTypeScript && way === "probe") return;
  const by = way === "unseen" || (!isTypeScript && way === "probe") ? "" : caller();
  if (isTypeScript && /\/(typescript\/lib|ts-jest\/dist)\//.test(by)) return;
  // Babel looks for settings in these for every key, also that of a module which is in the cache.
  if (basename(file) === "package.json" && /\/(@babel\/core|gensync)\//.test(by)) return;
  // It reads the files on the stack whenever an error is made.
  if (by.includes("/source-map-support/") || file.startsWith(`${job.folder}/`)) return;
  noted.add(call.join(" "));
  calls.push(call);
  if (way === "read" && !file.includes("/node_modules/")) marks.claim(way, marks.SHARED, file);
}

/** Has to come before Jest is loaded. */
function followNode() {
  beforeFileCalls((way, file) => {
    const isForSettings = way === "read" && transforming.size > 0 && manifests.isOwnRead(file);
    noteCall([isForSettings ? "settings" : way, file]);
  });
  // Only the tracer sees what these read, so what is made with them serves no later run.
  const noteUnseen = () => noteCall(["unseen", ""]);
  for (const name of SPAWN_CALLS) before(require("node:child_process"), name, noteUnseen);
  before(process, "dlopen", noteUnseen);
  before(require("node:worker_threads").Worker.prototype, "postMessage", noteUnseen);
  before(require("node:worker_threads").Worker.prototype, "unref", noteUnseen);
}

/**
 * For the adapter's own reads.
 * @template Result
 * @param {() => Result} call
 */
function unlogged(call) {
  const wasPaused = isPaused;
  isPaused = true;
  try {
    return call();
  } finally {
    isPaused = wasPaused;
  }
}

module.exports = {
  chooseFolders,
  entryFor,
  followNode,
  logCalls,
  takeFolders,
  unlogged,
  whileTransforming,
};
