// A reporter that prints one of the test files that Vitest finds, and ends the run before it starts.
//
// `vitest list` cannot be reached through a script that says `vitest run`.
"use strict";

const { writeSync } = require("node:fs");

module.exports = class {
  /** @param {any} vitest */
  async onInit(vitest) {
    const [first] = await (vitest.globTestSpecifications ?? vitest.globTestFiles).call(vitest);
    if (first) writeSync(1, `\n${first.moduleId ?? first[1]}\n`);
    process.exit(0);
  }
};
