// Loaded first in each of Vitest's workers. It follows the messages to and from the main process,
// which are all that its pools and versions have in common.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const threads = require("node:worker_threads");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const recording = require("./vitest_recording.cjs");
const requests = require("./vitest_requests.cjs");
const { around, before, beforeFileCalls, callers, hidePreload } = require("./wrapping.cjs");

const OWN_ENVIRONMENTS = ["node", "jsdom", "happy-dom", "edge-runtime"];
const EXTERNAL_LOADER = /\bFileMap\.|\.findNearestPackageData\b/;

const KEPT_MODULES = `the modules that its worker keeps #${process.pid}.${threads.threadId}`;

let context = marks.SHARED;
let previous = marks.SHARED;
let hasFetched = false;
let isCovered = false;
/** @type {string[]} */
let files = [];
/** @type {Map<string, string>} The context that loaded each custom environment. */
const environments = new Map();

/** @param {any} message */
function noteIncoming(message) {
  const isRun = message?.__vitest_worker_request__ && message.type === "run";
  // From Vitest 4 on, the settings come in an earlier message.
  isCovered ||= Boolean((message?.context ?? message?.task)?.config?.coverage?.enabled);
  const task = isRun ? message.context : message?.taskId !== undefined && message.task;
  if (!Array.isArray(task?.files) || !task.environment || context !== marks.SHARED) return;
  files = task.files.map((/** @type {any} */ file) => file.filepath ?? file);
  context = marks.beginWork(files.map(job.nameOf), isCovered);
  // Only a vm pool gives the next file a module registry of its own. In any other worker that is
  // used again, a file takes from memory whatever the files before it have loaded or read.
  if (!process.env.VITEST_VM_POOL && previous) marks.need(context, previous);
  previous = context;
  marks.need(context, KEPT_MODULES);
  hasFetched = false;
  const { name } = task.environment;
  if (OWN_ENVIRONMENTS.includes(name)) return;
  marks.need(context, environments.get(name) ?? context);
  if (!environments.has(name)) environments.set(name, context);
}

/** @param {any} message */
function noteOutgoing(message) {
  if (message?.t === "q" && Array.isArray(message.a)) {
    const [id, importer] = message.a;
    if (message.m === "fetch" || message.m === "transform") {
      hasFetched = true;
      marks.need(context, requests.fetching(id));
    } else if (message.m === "resolve" || message.m === "resolveId") {
      marks.need(context, requests.resolving(id, importer));
    } else if (message.m === "fetchWarmModules") {
      // Refused for want of an environment's name, so the worker asks for each module that it uses.
      message.a[0] = "";
    }
    return;
  }
  const hasEnded = message?.__vitest_worker_response__
    ? message.type === "testfileFinished"
    : message?.taskId !== undefined && message.usedMemory !== undefined;
  if (!hasEnded || context === marks.SHARED) return;
  if (!hasFetched && !message.error)
    job.say({ declined: "Vitest loaded a test in an unknown way" });
  recording.end(context, files);
  marks.done(context);
  context = marks.SHARED;
}

function followProcessMessages() {
  // A listener would take the messages that wait for Vitest's.
  before(process, "emit", (event, message) => event === "message" && noteIncoming(message));
  before(process, "send", noteOutgoing);
  before(require("node:v8"), "serialize", noteOutgoing);
}

function followThreadMessages() {
  const followed = new WeakSet();
  around(threads.MessagePort.prototype, "on", (proceed, [event], port) => {
    if (event === "message" && context === marks.SHARED && !followed.has(port)) {
      followed.add(port);
      proceed(event, noteIncoming);
    }
    return proceed();
  });
  around(threads, "receiveMessageOnPort", (proceed) => {
    const received = proceed();
    noteIncoming(received?.message);
    return received;
  });
  before(threads.MessagePort.prototype, "postMessage", noteOutgoing);
}

function claimFileCalls() {
  beforeFileCalls((way, file, isSync) => {
    if (file.includes("/node_modules/")) return;
    // The threads that make these calls also work for the main thread.
    if (!isSync && !threads.isMainThread) marks.claim(way, context, file);
    // A vm pool's worker reads an external module once, for all the files that it runs.
    if (way === "read" && process.env.VITEST_VM_POOL && EXTERNAL_LOADER.test(callers()))
      marks.claim(way, KEPT_MODULES, file);
  });
}

hidePreload(__filename);
if (threads.isMainThread) followProcessMessages();
else followThreadMessages();
claimFileCalls();
recording.begin(() => context);
syncBuiltinESMExports();
