// Turns a runner's globs into the patterns of the mark `finds`.
"use strict";

/**
 * Patterns with `*` alone, which match the name of every file that the glob does, and maybe more.
 * @param {string} glob
 * @returns {string[]}
 */
function namePatterns(glob) {
  const choice = /\{([\w-]*(?:,[\w-]*)+)\}/.exec(glob);
  if (choice) {
    const [start, end] = [glob.slice(0, choice.index), glob.slice(choice.index + choice[0].length)];
    return choice[1].split(",").flatMap((each) => namePatterns(start + each + end));
  }
  const name = glob.slice(glob.lastIndexOf("/") + 1);
  const plainStart = /^[\w.*-]*/.exec(name)?.[0] ?? "";
  // Without a wildcard or a dot it may name a folder, and a slash may lie inside a group.
  const isCut = /[)}|,]/.test(name.replace(/\([^()]*\)|\{[^{}]*\}/g, ""));
  if (isCut || !/[*.]/.test(name)) return ["*"];
  return [(plainStart === name ? name : `${plainStart}*`).replace(/\*+/g, "*")];
}

module.exports = { namePatterns };
