// Says for whom Vitest's main process reads, as it resolves and transforms for the workers.
//
// A module's context has its own file, the look-ups of its imports and the folders of its globs.
// Any other file that a plug-in reads is shared, since the plug-in may keep it for the next module.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { basename, isAbsolute, join } = require("node:path");
const { fileURLToPath } = require("node:url");
const job = require("./job.cjs");
const manifests = require("./manifests.cjs");
const marks = require("./marks.cjs");
const requests = require("./vitest_requests.cjs");
const { SPAWN_CALLS, around, before, beforeFileCalls } = require("./wrapping.cjs");

/**
 * @typedef {object} Work
 * @property {string} context
 * @property {Set<string>} files Those that it is about.
 * @property {boolean} [isFetch]
 * @property {boolean} [isLookup]
 * @property {boolean} [hasGlobs]
 * @property {boolean} [isApart] No test's modules are made from what it reads or starts.
 */

/**
 * @typedef {object} Fetched One of the repository's files, as a worker will get it.
 * @property {any} project
 * @property {string} mode As `Transforms` takes it.
 * @property {string} file
 * @property {string} code
 * @property {unknown} map From Vitest 5 on, the code does not hold its source map.
 * @property {string} context The one that has read the file.
 * @property {boolean} isTest
 */

/** @type {Work} */
const REPORTING = { context: marks.SERVING, files: new Set() };
const EXTENSIONS = ["", ".mjs", ".js", ".mts", ".ts", ".jsx", ".tsx", ".json"];
// The environment in which the main process loads global set-ups and reporters, from Vitest 4 on.
const OWN_ENVIRONMENT = "__vitest__";
// Vite looks for each of these once.
const SETTINGS = /^[jt]sconfig.*\.json$/;

/** @type {AsyncLocalStorage<Work>} */
const current = new AsyncLocalStorage();
/** @type {Set<string>} */
const testFiles = new Set();
/** @type {Set<string>} Every file that an import has led to. */
const modules = new Set();
/** @type {"starting" | "setting up" | "serving" | "covering"} */
let phase = "starting";
/** @type {(fetched: Fetched) => void} */
let fetchListener = () => {};

/** @param {string} id */
function fileOf(id) {
  const bare = id
    .replace(/^\/@id\//, "")
    .replace("__x00__", "\0")
    .replace(/^\/@fs\//, "/");
  return bare.startsWith("file:///") ? fileURLToPath(bare) : bare.replace(/\?.*/s, "");
}

/** @param {string} file */
const contextOfModule = (file) => (isAbsolute(file) ? job.nameOf(file) : `module ${file}`);

/**
 * What lies elsewhere counts for every test, by the reads that the tracer sees.
 * @param {string} file
 */
const isOwn = (file) => file.startsWith(`${job.root}/`) && !file.includes("/node_modules/");

/**
 * @param {Work} work
 * @param {string} file
 */
function takeModule(work, file) {
  work.files.add(file);
  marks.need(work.context, contextOfModule(file));
  if (!isAbsolute(file)) return;
  modules.add(file);
  if (!isOwn(file)) return;
  // A test may import one of these, and the resolver read it in native code.
  const isSettings = SETTINGS.test(basename(file));
  marks.claim("read", isSettings ? marks.SHARED : contextOfModule(file), file);
}

/**
 * For a use of a module that its outline does not cover.
 * @param {string} context
 * @param {string} file
 */
const claimBytes = (context, file) => void (isOwn(file) && marks.claim("read", context, file));

/**
 * What is left unclaimed here is shared, unless it is a module.
 * @param {import("./marks.cjs").Way} way
 * @param {string} file
 */
function noteFileCall(way, file) {
  const work = current.getStore();
  if (phase === "starting" || phase === "covering" || work === REPORTING) return;
  if (manifests.hasMeaning(file)) return;
  if (way === "probe" && file.includes("/node_modules/")) return;
  if (!work) {
    // Vitest looks in each test file for the name of its environment.
    if (!testFiles.has(file) || phase !== "serving") marks.claim(way, marks.SHARED, file);
  } else if (work.isApart) {
    marks.claim(way, work.context, file);
  } else if (way === "probe") {
    if (SETTINGS.test(basename(file))) marks.claim(way, marks.SHARED, file);
    else if (work.isLookup || modules.has(file)) marks.claim(way, work.context, file);
  } else if (!work.files.has(file)) {
    marks.claim(way, way === "list" && work.hasGlobs ? work.context : marks.SHARED, file);
  }
}

/** Has to come before anything takes its own copy of Node's functions. */
function followNode() {
  const temporary = `${require("node:os").tmpdir()}/`;
  // Node's pool of threads also works for the units that run in threads of this process.
  for (const name of /** @type {const} */ (["readFile", "realpath", "stat"])) {
    /** @type {(...given: any[]) => unknown} */
    const inThisThread = fs[`${name}Sync`];
    around(fs.promises, name, (proceed, given) =>
      phase === "serving" && (modules.has(given[0]) || testFiles.has(given[0]))
        ? new Promise((resolve) => resolve(inThisThread(...given)))
        : proceed(),
    );
  }
  // Whoever reads a file depends on its writer, and workers read their modules from these.
  for (const name of /** @type {const} */ (["mkdir", "rename", "writeFile"])) {
    /** @type {(...given: any[]) => unknown} */
    const inThisThread = fs[`${name}Sync`];
    around(fs.promises, name, (proceed, given) => {
      const [file, content] = given;
      const isPlain = typeof file === "string" && (name === "mkdir" || typeof content === "string");
      return phase === "serving" && isPlain && file.startsWith(temporary)
        ? new Promise((resolve) => resolve(inThisThread(...given)))
        : proceed();
    });
  }
  // A compiler that a plug-in starts may inline any file.
  for (const name of SPAWN_CALLS) {
    around(require("node:child_process"), name, (proceed) => {
      if (phase !== "serving") return proceed();
      const work = current.getStore();
      marks.workFor(work?.isApart ? work.context : marks.SHARED);
      try {
        return proceed();
      } finally {
        marks.workFor(marks.SERVING);
      }
    });
  }
  manifests.askForContext((file) => {
    const work = current.getStore();
    return work?.isApart || work?.files.has(file) ? work.context : undefined;
  });
  beforeFileCalls(noteFileCall);
  syncBuiltinESMExports();
}

/**
 * What Vite looks for by default, up to the file that it found. Any other look is shared.
 * @param {string} id
 * @param {string | undefined} importer
 * @param {string} found
 */
function filesTried(id, importer, found) {
  if (found.includes("/node_modules/")) return [];
  const written = id.startsWith(".") && importer ? join(importer, "..", fileOf(id)) : fileOf(id);
  const stems = [written, found.replace(/(\/index)?\.\w+$/, ""), found.replace(/\.\w+$/, "")];
  const tried = stems.flatMap((stem) => EXTENSIONS.map((extension) => stem + extension));
  const end = tried.includes(found) ? tried.indexOf(found) : tried.length;
  return [...tried.slice(0, end), found].filter(isOwn);
}

/**
 * @param {any} container Vite's, of plug-ins.
 * @param {boolean} takesRequests Whether workers' look-ups come straight to it.
 */
function followPlugins(container, takesRequests) {
  around(container, "resolveId", async (proceed, [id, importer]) => {
    const outer = current.getStore();
    if (phase === "covering" || outer === REPORTING || !(outer || takesRequests)) return proceed();
    const context = outer?.context ?? requests.resolving(id, importer);
    const resolved = await current.run({ context, files: new Set(), isLookup: true }, proceed);
    const file = fileOf(resolved?.id ?? "");
    if (outer?.isFetch && file) takeModule(outer, file);
    if (isAbsolute(file)) modules.add(file);
    // The resolver may be native code, or have known the answer.
    for (const tried of filesTried(id, importer, file)) marks.claim("probe", context, tried);
    return resolved;
  });
  for (const [hook, position] of /** @type {const} */ ([
    ["load", 0],
    ["transform", 1],
  ])) {
    around(container, hook, (proceed, given) => {
      if (phase === "covering") return proceed();
      const file = fileOf(given[position]);
      const outer = current.getStore();
      const hasGlobs = hook === "transform" && /import\.meta\.glob|import\(\s*`/.test(given[0]);
      const work = { context: contextOfModule(file), files: new Set([file]), hasGlobs };
      takeModule(outer ?? { context: marks.SHARED, files: new Set() }, file);
      // A plug-in may do anything with a module that it asks for.
      if (!outer?.isFetch) claimBytes(outer?.context ?? marks.SHARED, file);
      return current.run(work, proceed);
    });
  }
}

/** @param {any} project */
const serverOf = (project) => project.vite ?? project.server;

/**
 * The files that a module's address may stand for.
 * @param {string} id
 * @param {string} root The Vite server's.
 */
function filesAt(id, root) {
  const file = fileOf(id);
  return isAbsolute(file) && !file.startsWith(`${root}/`) ? [file, join(root, file)] : [file];
}

/**
 * @param {any} project
 * @param {Work} work
 * @param {any[]} request
 * @param {any} fetched
 */
function noteFetched(project, work, [id, mode, environment], fetched) {
  const files = [fetched?.file ?? filesAt(id, serverOf(project).config.root)].flat();
  // A query, as in `?raw`, makes another module of the file.
  if (`${id}${fetched?.id}`.includes("?"))
    return files.forEach((file) => claimBytes(work.context, file));
  const node = fetched?.id && environment?.moduleGraph.getModuleById(fetched.id);
  const code = fetched?.code ?? node?.transformResult?.code;
  if (typeof code !== "string") return;
  const graph = serverOf(project).moduleGraph;
  const file = files.find((each) => isOwn(each) && (node || graph.getModulesByFile(each)));
  if (!file) return;
  const map = code.includes("\n//# sourceMappingSource=") ? undefined : node?.transformResult?.map;
  const [context, isTest] = [contextOfModule(file), testFiles.has(file)];
  fetchListener({ project, mode: environment?.name ?? mode, file, code, map, context, isTest });
}

/** @type {typeof noteFetched} */
function tryToNote(...given) {
  try {
    noteFetched(...given);
  } catch {
    // A worker that is offered no outline has the file count by its bytes.
  }
}

/**
 * @param {any} owner
 * @param {string} method It takes a module's address.
 * @param {(environment: any) => any} projectOf
 */
function followFetches(owner, method, projectOf) {
  around(owner, method, (proceed, request) => {
    const [id, , environment] = request;
    if (environment?.name === OWN_ENVIRONMENT) return proceed();
    const outer = current.getStore();
    const work = { context: requests.fetching(id), files: new Set(), isFetch: true };
    if (outer) marks.need(outer.context, work.context);
    // A module that is known by now is served without a look at the disk.
    const project = projectOf(environment);
    const files = filesAt(id, serverOf(project).config.root);
    for (const file of files) takeModule(work, file);
    return current.run(work, async () => {
      const fetched = await proceed();
      if (typeof fetched?.file === "string") takeModule(work, fetched.file);
      // What this gives is not run as one of Vite's modules.
      if (method === "transformModule") for (const file of files) claimBytes(work.context, file);
      else tryToNote(project, work, request, fetched);
      return fetched;
    });
  });
}

/**
 * A global set-up may import more while the tests run, or as it tears down.
 * @param {any} runner The main process's, up to Vitest 3.
 */
function shareImportsOf(runner) {
  before(runner?.options, "fetchModule", (id) => {
    marks.need(marks.SHARED, requests.fetching(id));
    for (const file of filesAt(id, runner.root)) claimBytes(marks.SHARED, file);
  });
  before(runner?.options, "resolveId", (id, importer) =>
    marks.need(marks.SHARED, requests.resolving(id, importer)),
  );
}

/** @param {any[]} projects */
function followProjects(projects) {
  const followed = new Set();
  /** @param {unknown} part */
  const isNew = (part) => part && !followed.has(part) && followed.add(part);
  for (const project of projects) {
    const { vitenode } = project;
    const server = serverOf(project);
    // Projects may share a server, or what fetches from it.
    const projectOf = (/** @type {any} */ environment) =>
      projects.find(
        (each) => environment && serverOf(each).environments[environment.name] === environment,
      ) ?? project;
    for (const environment of Object.values(server.environments ?? { server })) {
      if (environment.name === OWN_ENVIRONMENT || !isNew(environment)) continue;
      followPlugins(environment.pluginContainer, !vitenode);
    }
    followFetches(project, "_fetcher", projectOf);
    if (isNew(project._transformService))
      followFetches(project._transformService, "fetch", projectOf);
    if (!isNew(vitenode)) continue;
    followFetches(vitenode, "fetchResult", projectOf);
    followFetches(vitenode, "transformModule", projectOf);
    around(vitenode, "resolveId", (proceed, [id, importer]) =>
      current.run({ context: requests.resolving(id, importer), files: new Set() }, proceed),
    );
  }
}

/** @param {string[]} files */
function beginSetUp(files) {
  for (const file of files) testFiles.add(file);
  phase = "setting up";
  marks.workFor(marks.SHARED);
}

/** @param {any} vitest */
function beginServing(vitest) {
  if (phase === "serving") return;
  followProjects(vitest.projects);
  for (const runner of new Set([vitest, ...vitest.projects].map((each) => each.runner)))
    shareImportsOf(runner);
  phase = "serving";
  marks.workFor(marks.SERVING);
}

/**
 * A reporter reads a module only to show the lines around a failure.
 * @param {() => unknown} report
 */
const whileReporting = (report) => current.run(REPORTING, report);

/**
 * @template Result
 * @param {string} context
 * @param {() => Result} work
 */
const workingFor = (context, work) =>
  current.run({ context, files: new Set(), isApart: true }, work);

/**
 * The tests are over, and the coverage report reads files that none of them has loaded.
 * @param {() => Promise<unknown>} step
 */
async function whileCovering(step) {
  const earlier = phase;
  phase = "covering";
  marks.workFor(marks.REPORT);
  try {
    return await step();
  } finally {
    phase = earlier;
    marks.workFor(phase === "serving" ? marks.SERVING : marks.SHARED);
  }
}

/** @param {(fetched: Fetched) => void} listener */
const afterFetch = (listener) => void (fetchListener = listener);

module.exports = {
  afterFetch,
  beginServing,
  beginSetUp,
  filesAt,
  followNode,
  serverOf,
  whileCovering,
  whileReporting,
  workingFor,
};
