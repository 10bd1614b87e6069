// What Node makes of a source file's text. Run as a program, this outlines files ahead, as
// docs/development/outlines.md describes.
"use strict";

const Module = require("node:module");
const vm = require("node:vm");

const VARIANT = `Node ${process.version}`;
const COMMONJS_VARIABLES = ["exports", "require", "module", "__filename", "__dirname"];

/** @param {string} text */
function withoutTypes(text) {
  const { emitWarning } = process;
  // It warns that it is experimental.
  process.emitWarning = () => {};
  try {
    return /** @type {any} */ (Module).stripTypeScriptTypes(text);
  } finally {
    process.emitWarning = emitWarning;
  }
}

/**
 * Where package.json says otherwise, Node refuses the module, or it has no import and no export.
 * @param {string} file
 * @param {string} code
 * @returns {"module" | "commonjs"}
 */
function formatOf(file, code) {
  if (/\.[cm].s$/.test(file)) return /m.s$/.test(file) ? "module" : "commonjs";
  try {
    vm.compileFunction(code.replace(/^#!/, "//"), COMMONJS_VARIABLES);
    return "commonjs";
  } catch {
    return "module";
  }
}

/**
 * Throws if the types cannot be taken out.
 * @param {string} file
 * @param {string} text
 */
function codeIn(file, text) {
  const code = file.endsWith("ts") ? withoutTypes(text) : text;
  return { code, format: formatOf(file, code) };
}

/** @param {string} file */
function outlineAhead(file) {
  try {
    const { code, format } = codeIn(file, require("node:fs").readFileSync(file, "utf8"));
    // The outliner's parser may accept more than this Node does.
    if (format === "module") new vm.SourceTextModule(code);
    const made = require("./outline.cjs").outline(code, { format, root: process.cwd() });
    if (made) return made.text;
  } catch {
    // Node will say why, as it runs the tests.
  }
  return "testwake outline 1\ndoubt\tit does not parse\n";
}

/**
 * Only a Node that is started for it can check the syntax of ES modules.
 * @param {string[]} files
 * @param {string} root
 * @returns {string[]} Empty if that has failed.
 */
function outlinesOf(files, root) {
  const { stdout, status } = require("node:child_process").spawnSync(
    process.execPath,
    ["--experimental-vm-modules", __filename, VARIANT, ...files],
    { cwd: root, env: {}, encoding: "utf8", maxBuffer: Infinity },
  );
  return status === 0 ? stdout.split(/^(?=testwake outline 1$)/m) : [];
}

if (require.main === module) {
  const [variant, ...files] = process.argv.slice(2);
  if (variant === VARIANT) process.stdout.write(files.map(outlineAhead).join(""));
  else process.exitCode = 1;
}

module.exports = { VARIANT, codeIn, outlinesOf };
