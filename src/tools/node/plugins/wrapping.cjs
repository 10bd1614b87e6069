// Steps into calls of Node and of runners.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { syncBuiltinESMExports } = Module;
const { resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

/** @typedef {import("./marks.cjs").Way} Way */

/**
 * Replaces a method, if there is one, and keeps its name and properties.
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: (...others: any[]) => any, given: any[], self: any) => any} wrapper
 *   `proceed` calls the original, with the given arguments unless it gets others.
 */
function around(owner, name, wrapper) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, given) =>
      wrapper(
        (...others) => Reflect.apply(original, self, others.length ? others : given),
        given,
        self,
      ),
  });
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(...given: any[]) => void} listener
 */
function before(owner, name, listener) {
  around(owner, name, (proceed, given) => {
    listener(...given);
    return proceed();
  });
}

/**
 * Like `finally`, for a call that may or may not be asynchronous.
 * @param {() => any} call
 * @param {() => void} end
 */
function ending(call, end) {
  let result;
  try {
    return (result = call());
  } finally {
    if (result instanceof Promise) result.then(end, end);
    else end();
  }
}

/**
 * Shows each matching module to a listener, once.
 * @param {RegExp} request
 * @param {(exported: any) => object | void} listener It may give exports to use in place of the
 *   module's, which are often read-only.
 */
function afterRequire(request, listener) {
  const seen = new Map();
  around(Module, "_load", (proceed, [asked]) => {
    const exported = proceed();
    if (!request.test(asked)) return exported;
    if (!seen.has(exported)) {
      const others = listener(exported);
      const ownOf = Object.getOwnPropertyDescriptors;
      seen.set(
        exported,
        others ? Object.defineProperties({}, { ...ownOf(exported), ...ownOf(others) }) : exported,
      );
    }
    return seen.get(exported);
  });
}

/** The nearest frames of the stack, whatever the runner has done to `Error`. */
function callers(most = 10) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: undefined, stackTraceLimit: most });
  const { stack = "" } = new Error();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return stack;
}

const SPAWN_CALLS = ["spawn", "spawnSync", "exec", "execSync", "execFile", "execFileSync"];

/**
 * The calls that have led here, nearest first, without those of these plug-ins.
 * @returns {{ file: string, name: string }[]}
 */
function framesAbove() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {any} */
  const holder = {};
  // Where intrinsics are frozen, this gives no frames.
  Reflect.set(Error, "prepareStackTrace", (/** @type {any[]} */ ...given) => given[1]);
  Reflect.set(Error, "stackTraceLimit", 100);
  Error.captureStackTrace(holder);
  /** @type {NodeJS.CallSite[]} */
  const sites = Array.isArray(holder.stack) ? holder.stack : [];
  Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
  Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
  return sites.flatMap((site) => {
    const written = site.getFileName() ?? "";
    const file = written.startsWith("file:///") ? fileURLToPath(written) : written;
    return file.startsWith(__dirname) ? [] : [{ file, name: site.getFunctionName() ?? "" }];
  });
}

/**
 * The path in the first argument of one of Node's file calls. Empty for a descriptor.
 * @param {any} given A URL or an array of bytes may be from another realm.
 */
function pathIn(given) {
  if (typeof given === "string") return given;
  if (ArrayBuffer.isView(given)) return Buffer.from(/** @type {Uint8Array} */ (given)).toString();
  try {
    return given?.href ? fileURLToPath(given.href) : "";
  } catch {
    return "";
  }
}

/** @type {Record<Way, string[]>} */
const FILE_CALLS = {
  read: ["readFile", "open", "copyFile"],
  probe: ["access", "exists", "lstat", "stat", "realpath"],
  list: ["readdir", "opendir"],
};

/** @param {(way: Way, file: string, isSync: boolean) => void} listener Gets absolute paths. */
function beforeFileCalls(listener) {
  for (const way of /** @type {Way[]} */ (Object.keys(FILE_CALLS))) {
    for (const name of FILE_CALLS[way]) {
      /** @type {(isSync: boolean) => (file: unknown, flags: unknown) => void} */
      const tell = (isSync) => (file, flags) => {
        if (name === "open" && typeof flags === "string" && !flags.startsWith("r")) return;
        if (pathIn(file)) listener(way, resolve(pathIn(file)), isSync);
      };
      before(fs, `${name}Sync`, tell(true));
      before(fs, name, tell(false));
      before(fs.promises, name, tell(false));
    }
  }
  syncBuiltinESMExports();
}

const PRELOAD = `--require=${__dirname}/preload.cjs`;
let isOwnWorker = false;

/** Whether the thread that is being made will load these plug-ins. */
const isStartingOwnWorker = () => isOwnWorker;

/**
 * Makes the workers that this process starts from a matching script load a module first.
 * @param {(script: string) => boolean} isWorker
 * @param {string} preload It should call `hidePreload`.
 */
function preloadInWorkers(isWorker, preload) {
  /** @param {{ execArgv?: string[] }} [options] */
  const withPreload = (options) => ({
    ...options,
    execArgv: [PRELOAD, `--require=${preload}`, ...(options?.execArgv ?? process.execArgv)],
  });
  around(require("node:child_process"), "fork", (proceed, [script, words, options]) =>
    isWorker(String(script)) && options ? proceed(script, words, withPreload(options)) : proceed(),
  );
  const threads = require("node:worker_threads");
  threads.Worker = new Proxy(threads.Worker, {
    construct(Worker, [script, options], target) {
      isOwnWorker = isWorker(String(script));
      try {
        return Reflect.construct(
          Worker,
          [script, isOwnWorker ? withPreload(options) : options],
          target,
        );
      } finally {
        isOwnWorker = false;
      }
    },
  });
  syncBuiltinESMExports();
}

/**
 * What ChildProcess.spawn is given, changed so that Node loads these plug-ins first.
 * @param {any} options
 * @param {...string} variables As NAME=VALUE.
 */
const withPlugins = (options, ...variables) => ({
  ...options,
  args: options.args.slice(0, 1).concat(PRELOAD, options.args.slice(1)),
  envPairs: [...options.envPairs, ...variables],
});

/** @param {string} preload */
function hidePreload(preload) {
  process.execArgv = process.execArgv.filter((word) => word !== `--require=${preload}`);
}

module.exports = {
  SPAWN_CALLS,
  afterRequire,
  around,
  before,
  beforeFileCalls,
  callers,
  ending,
  framesAbove,
  hidePreload,
  isStartingOwnWorker,
  pathIn,
  preloadInWorkers,
  withPlugins,
};
