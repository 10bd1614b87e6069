// Every Node program of the command loads this. Only in a test runner does it load more.
"use strict";

function adapterOfThisProgram() {
  const script = process.argv[1] ?? "";
  if (/\/vitest(\.mjs)?$/.test(script)) return "./vitest.cjs";
  return "";
}

const adapter = process.env.TESTWAKE_UNITS && adapterOfThisProgram();
if (adapter && require("node:worker_threads").isMainThread) require(adapter).join();
