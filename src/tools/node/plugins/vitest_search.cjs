// Tells Vitest's search for test files from the other things that it does as it starts.
"use strict";

const marks = require("./marks.cjs");
const { around } = require("./wrapping.cjs");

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

/** @param {any} vitest */
function follow(vitest) {
  for (const { config } of vitest.projects) {
    const ofTypes = config.typecheck?.enabled ? config.typecheck.include : [];
    for (const glob of [config.include, config.includeSource ?? [], ofTypes].flat()) {
      if (!glob.startsWith("!")) namePatterns(glob).forEach(marks.finds);
    }
  }
  // The coverage provider and the reporters start first. What they list is no search for tests.
  marks.workFor(marks.REPORT);
  around(vitest, "report", async (proceed, [event]) => {
    const outcome = await proceed();
    if (event === "onInit") marks.workFor(marks.SEARCH);
    return outcome;
  });
}

module.exports = { follow };
