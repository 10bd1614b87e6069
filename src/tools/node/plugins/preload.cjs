// Every Node program of the command loads this. Only in a test runner does it load more.
"use strict";

function adapterOfThisProgram() {
  if (process.execArgv.includes("--test")) return "./node_test.cjs";
  const script = process.argv[1] ?? "";
  if (/\/vitest(\.mjs)?$/.test(script)) return "./vitest.cjs";
  return /\/jest(\.js)?$/.test(script) ? "./jest.cjs" : "";
}

const adapter = process.env.TESTWAKE_UNITS && adapterOfThisProgram();
if (adapter && require("node:worker_threads").isMainThread) require(adapter).join();
