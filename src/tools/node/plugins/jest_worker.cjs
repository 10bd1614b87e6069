// Loaded first in each of Jest's workers.
"use strict";

const cache = require("./jest_cache.cjs");
const files = require("./jest_files.cjs");
const { afterRequire, around, hidePreload } = require("./wrapping.cjs");

hidePreload(__filename);
cache.takeFolders();
files.followJest();
afterRequire(/\/jest-runner\/build\/testWorker\.js$/, (exported) =>
  around(exported, "worker", (proceed, [{ config, globalConfig, path }]) => {
    files.beginFile(path, globalConfig);
    return proceed()
      .then((/** @type {any} */ result) =>
        // The main process takes this off again before any reporter sees it.
        Object.assign(result, { testwake: files.notesOn(config, result) }),
      )
      .finally(files.endFile);
  }),
);
