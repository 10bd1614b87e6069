// c8 reads every covered file for its report, once the command that it wraps has ended.
"use strict";

const { ChildProcess } = require("node:child_process");
const marks = require("./marks.cjs");
const { around } = require("./wrapping.cjs");

function join() {
  if (["report", "check-coverage"].includes(process.argv[2])) marks.workFor(marks.REPORT);
  around(ChildProcess.prototype, "spawn", (proceed, _, child) => {
    child.once("exit", () => marks.workFor(marks.REPORT));
    return proceed();
  });
}

module.exports = { join };
