// Every Node program of the command loads this, so even a very old Node must be able to parse it.
// Only in a test runner does it load an adapter.
"use strict";

function adapterOfThisProgram() {
  if (process.execArgv.includes("--test")) return "./node_test.cjs";
  const script = process.argv[1] || "";
  if (/\/vitest(\.mjs)?$/.test(script)) return "./vitest.cjs";
  if (/\/(_?mocha|mocha\/lib\/(cli\/cli|nodejs\/worker))(\.c?js)?$/.test(script))
    return "./mocha.cjs";
  if (/\/c8(\.js)?$/.test(script)) return "./c8.cjs";
  return /\/jest(\.js)?$/.test(script) ? "./jest.cjs" : "";
}

if (parseInt(process.versions.node, 10) < 18) {
  require("fs").existsSync("/testwake-mark/runtime/off");
} else if (!("permission" in process)) {
  require("./wrapping.cjs").hidePreload(__filename);
  require("./manifests.cjs").follow();
  const adapter = process.env.TESTWAKE_UNITS && adapterOfThisProgram();
  if (adapter && require("node:worker_threads").isMainThread) require(adapter).join();
  const unit = process.env.TESTWAKE_PROBED;
  delete process.env.TESTWAKE_PROBED;
  if (unit) require("./node_test_code.cjs").join(unit);
}
