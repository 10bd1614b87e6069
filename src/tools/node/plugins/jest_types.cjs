// What ts-jest's type check of a module depends on: the files that it imports or refers to, however
// indirectly and if only for types, and the files that declare something for all.
//
// The compiler reads the whole project once, and ts-jest's cache key has only the nearest imports.
// So this says which of those reads are whose, and gives a digest of them for the cache key.
"use strict";

const job = require("./job.cjs");
const marks = require("./marks.cjs");

/** @param {string} file */
const contextOf = (file) => `the types of ${job.nameOf(file)}`;
/** @param {string} file */
const isInstalled = (file) => file.includes("/node_modules/");

/** @type {Set<string>} The modules that a compiler of this process checks. */
const checked = new Set();

class Project {
  /** @type {Map<string, { digest: string, imports: string[] }>} */
  #files = new Map();

  /** @param {any} compiler ts-jest's, before it has been given a test. */
  constructor(compiler) {
    this.compiler = compiler;
    this.program = compiler._languageService.getProgram();
    const ts = (this.ts = compiler._ts);
    /** @param {any} file */
    const isGlobal = (file) =>
      !file.fileName.endsWith(".json") &&
      (!ts.isExternalModule(file) ||
        file.moduleAugmentations?.length > 0 ||
        file.statements.some(ts.isNamespaceExportDeclaration));
    /** @type {any[]} */
    const files = this.program.getSourceFiles();
    const globals = files.filter(isGlobal);
    // Any file may come to declare a global, which `globals` then shows.
    for (const { fileName } of files) {
      if (!isInstalled(fileName)) marks.claim("read", marks.REPORT, fileName);
    }
    for (const { fileName } of globals) marks.need(marks.SHARED, contextOf(fileName));
    this.globals = this.digestFrom(globals.map((file) => file.fileName));
  }

  /** @param {string} file */
  #importsAndText(file) {
    const { ts, compiler } = this;
    const parsed = this.program.getSourceFile(file);
    const text = parsed?.text ?? ts.sys.readFile(file) ?? "";
    if (parsed && this.program.isSourceFileDefaultLibrary(parsed)) return { text, imports: [] };
    const found = ts.preProcessFile(text, true, true);
    const options = compiler._initialCompilerOptions;
    const mode = compiler._getResolutionMode?.(file);
    /** @type {(list: any[], resolve: (name: string) => string | undefined) => string[]} */
    const resolved = (list, resolve) => list.flatMap(({ fileName }) => resolve(fileName) ?? []);
    const imports = [
      ...resolved(
        found.importedFiles,
        (name) => compiler._resolveModuleName(name, file, mode).resolvedModule?.resolvedFileName,
      ),
      ...resolved(found.referencedFiles, (name) => ts.resolveTripleslashReference(name, file)),
      ...resolved(
        found.typeReferenceDirectives,
        (name) =>
          ts.resolveTypeReferenceDirective(name, file, options, ts.sys)
            .resolvedTypeReferenceDirective?.resolvedFileName,
      ),
    ];
    // The scanner misses a few forms that the parser knows, such as imports in JSDoc.
    for (const name of parsed?.imports ?? []) {
      if (found.importedFiles.some((/** @type {any} */ each) => each.fileName === name.text))
        continue;
      const { resolvedModule } = compiler._resolveModuleName(name.text, file, mode);
      if (resolvedModule) imports.push(resolvedModule.resolvedFileName);
    }
    // The compiler does not open an installed package that has no types.
    return { text, imports: imports.filter((each) => !isInstalled(each) || !/js$/.test(each)) };
  }

  /** @param {string} file */
  #read(file) {
    let known = this.#files.get(file);
    if (known) return known;
    const { text, imports } = this.#importsAndText(file);
    known = { digest: marks.digestOf(`${job.nameOf(file)}\0${text}`), imports };
    this.#files.set(file, known);
    if (!isInstalled(file)) marks.claim("read", contextOf(file), file);
    for (const each of imports) {
      // An installed file may lead back into the repository, so that counts for all.
      if (!isInstalled(each))
        marks.need(isInstalled(file) ? marks.SHARED : contextOf(file), contextOf(each));
    }
    return known;
  }

  /**
   * Of these files and all that they lead to.
   * @param {string[]} starts
   */
  digestFrom(starts) {
    const reached = new Set(starts);
    const digests = [];
    for (const file of reached) {
      const { digest, imports } = this.#read(file);
      digests.push(digest);
      for (const each of imports) reached.add(each);
    }
    return marks.digestOf(digests.sort().join());
  }
}

/** @type {WeakMap<object, Project>} By compiler. */
const projects = new WeakMap();
/** @type {Map<string, Set<string>>} By Jest's project: `globals` of its compilers so far. */
const seen = new Map();

/** @param {any} transformer */
const isTsJest = (transformer) => typeof transformer?._configsFor === "function";

/** @param {any} transformer It has none if it compiles each module in isolation. */
function projectOf(transformer) {
  const compiler = isTsJest(transformer) ? transformer._compiler?._compilerInstance : undefined;
  if (!compiler?._languageService) return undefined;
  if (!projects.has(compiler)) projects.set(compiler, new Project(compiler));
  return projects.get(compiler);
}

/**
 * For the cache key of a module. Empty if its types are not checked.
 * @param {any} jests Jest's transformer, which has just asked the module's own for its key.
 * @param {string} file
 */
function digestFor(jests, file) {
  try {
    const project = projectOf(jests._getTransformer(file)?.transformer);
    if (!project) return "";
    const { id } = jests._config;
    seen.set(id, (seen.get(id) ?? new Set()).add(project.globals));
    checked.add(file);
    return marks.digestOf(project.globals + project.digestFrom([file]));
  } catch {
    job.say({ declined: "ts-jest is not laid out as testwake expects" });
    // No entry has this key, so the compiler reads all that it needs.
    return require("node:crypto").randomUUID().replaceAll("-", "");
  }
}

/**
 * @param {string} context It loads the module.
 * @param {string} file
 */
function need(context, file) {
  if (checked.has(file)) marks.need(context, contextOf(file));
}

/** @param {string} file */
const isChecked = (file) => checked.has(file);

/** @param {any} config A project's. */
const globalsSeenIn = (config) => [...(seen.get(config.id) ?? [])];

/**
 * Starts the compilers of a project, and gives the digest of each one's global declarations.
 * @param {any} jests Jest's transformer.
 */
function globalsOf(jests) {
  return [...jests._transformCache.values()].flatMap(({ transformer, transformerConfig }) => {
    if (!isTsJest(transformer)) return [];
    transformer._configsFor({ config: jests._config, cacheFS: jests._cacheFS, transformerConfig });
    return projectOf(transformer)?.globals ?? [];
  });
}

module.exports = { digestFor, globalsOf, globalsSeenIn, isChecked, isTsJest, need };
