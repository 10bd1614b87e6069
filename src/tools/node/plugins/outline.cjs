// Outlines JavaScript as the engine gets it, after any transform.
// docs/development/outlines.md has the format.
"use strict";

const { createHash } = require("node:crypto");
const vm = require("node:vm");
const { Module } = require("./outline_module.cjs");
const { hasParser, linesIn, parse } = require("./outline_parser.cjs");
const { withProbes, withoutProbes } = require("./probes.cjs");

const HEADING = "testwake outline 1\n";

/**
 * @typedef {object} Options
 * @property {import("./outline_parser.cjs").Format} format
 * @property {unknown} [map] The source map or its text, unless the code holds it or needs none.
 * @property {string} [pragmas] Text outside the code that decides how it runs, such as a docblock.
 * @property {boolean} [findsState] For single tests.
 * @property {string} [root] The checkout's path, which is left out of digests.
 */
/**
 * @typedef {object} Plan What the recorder needs.
 * @property {number} bodies How many there are. They are the outline's first parts.
 * @property {number[]} probes As `withProbes` takes them.
 * @property {string[]} imports What the top level imports or requires, as it is written there.
 * @property {number[]} stackReaders The bodies that name `stack`, and -1 if another part does.
 * @property {boolean} mocks Whether it may replace a module or a global.
 * @property {import("./outline_state.cjs").State} [state]
 */

/**
 * The parser may accept what this Node does not, and dead code has to compile too.
 * @param {string} code
 * @param {Options["format"]} format
 */
function checkSyntax(code, format) {
  const text = code.replace(/^#!/, "//");
  if (format === "commonjs") vm.compileFunction(text, ["exports", "require", "module"]);
  else if (format === "vite") new vm.Script(`"use strict";async()=>{{${text}\n}}`);
}

/**
 * @param {string} code
 * @param {Options} options
 */
function outlineOrThrow(code, { format, map, pragmas = "", findsState, root }) {
  const statements = parse(code, format);
  const module = new Module(code, format, statements);
  const { bodies, hoisted, parts, reader } = module;
  module.add("load", "how it is loaded").meaning = `${format} ${pragmas}`;
  // The sort is stable, so probes at one offset stay nested.
  const probes = reader.probes.sort((one, other) => one[0] - other[0]).flat();
  checkSyntax(withProbes(code, probes, "probes"), format);
  hoisted.sort((one, other) => (one.place < other.place ? -1 : 1));
  const linesOf = linesIn(code, map);
  const all = [...bodies, ...hoisted, ...parts];
  const lines = all.map(({ kind, title, place, meaning, start, end, defines, names }) => {
    const portable = root ? meaning.replaceAll(`${root}/`, "<root>/") : meaning;
    const digest = createHash("sha256").update(`${kind} ${portable}`).digest("base64url");
    const id = `${title.replaceAll(" #", " ")} #${place}`.replace(/[^\S ]/g, " ");
    const [defined, used] = [defines, [...names]].map((each) => each.join(" "));
    return `${[kind, id, digest.slice(0, 16), linesOf(start, end), "", defined, used].join("\t")}\n`;
  });
  /** @type {Plan} */
  const plan = {
    bodies: bodies.length,
    probes,
    imports: [...module.imports],
    stackReaders: all.flatMap((part, at) =>
      part.readsStack ? [at < bodies.length ? at : -1] : [],
    ),
    mocks: module.names.mocks,
    state: findsState ? require("./outline_state.cjs").stateIn(module, statements) : undefined,
  };
  return { text: HEADING + lines.join(""), plan };
}

/**
 * @param {string} code
 * @param {Options} options
 * @returns {{ text: string, plan?: Plan } | undefined} Undefined if this Node has no parser. There
 *   is no plan if the outline is a doubt.
 */
function outline(code, options) {
  if (!hasParser()) return undefined;
  try {
    if (withoutProbes(code) !== code) throw new Error("it holds text that looks like a probe");
    return outlineOrThrow(code, options);
  } catch (error) {
    const { name, message } = /** @type {Error} */ (error);
    return { text: `${HEADING}doubt\t${name === "Error" ? message : "it does not parse"}\n` };
  }
}

module.exports = { outline };
