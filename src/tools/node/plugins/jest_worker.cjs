// Loaded first in each of Jest's workers.
"use strict";

const files = require("./jest_files.cjs");
const { afterRequire, around, hidePreload } = require("./wrapping.cjs");

hidePreload(__filename);
files.followJest();
afterRequire(/\/jest-runner\/build\/testWorker\.js$/, (exported) =>
  around(exported, "worker", (proceed, [{ path }]) => {
    files.beginFile(path);
    return proceed().finally(files.endFile);
  }),
);
