// What a Vitest worker asks of the main process. Both give a request the same context: the worker
// needs it, and the main process says what answering it takes.
"use strict";

const { root } = require("./job.cjs");

/** @param {unknown} id */
const short = (id) => String(id).replace(`${root}/`, "");

module.exports = {
  /** @param {string} id */
  fetching: (id) => `import ${short(id)}`,
  /**
   * @param {string} id
   * @param {string} [importer]
   */
  resolving: (id, importer) => `import ${short(id)} #${short(importer ?? "")}`,
};
