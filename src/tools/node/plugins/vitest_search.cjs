// Tells Vitest's search for test files from the other things that it does as it starts.
"use strict";

const marks = require("./marks.cjs");
const { namePatterns } = require("./name_patterns.cjs");
const { around } = require("./wrapping.cjs");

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
