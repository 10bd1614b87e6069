// Makes Vitest's type check a unit of its own.
//
// One compiler checks all of a project's type tests, and an error in any file that it reads fails
// the run. So they run together or not at all, apart from the same files' run-time tests.
"use strict";

const attachments = require("./attachments.cjs");
const job = require("./job.cjs");
const marks = require("./marks.cjs");
const serving = require("./vitest_serving.cjs");
const { around } = require("./wrapping.cjs");

/** @typedef {import("./vitest.cjs").Case} Case */

/**
 * @template Key
 * @param {Case[]} cases
 * @param {(each: Case) => Key} keyOf
 */
function groupsOf(cases, keyOf) {
  /** @type {Map<Key, Case[]>} */
  const groups = new Map();
  for (const each of cases) {
    const key = keyOf(each);
    if (!groups.get(key)?.push(each)) groups.set(key, [each]);
  }
  return [...groups.values()];
}

/**
 * Vitest makes the checker when it comes to the project's type tests.
 * @param {any} project
 * @param {string} context
 */
function followChecker(project, context) {
  let { typechecker } = project;
  Object.defineProperty(project, "typechecker", {
    configurable: true,
    enumerable: true,
    get: () => typechecker,
    set(made) {
      typechecker = made;
      for (const step of ["prepare", "collectTests", "start"])
        around(made, step, (proceed) => serving.workingFor(context, proceed));
    },
  });
}

/**
 * Gives the cases their units: one for each of testwake's projects that has any, since each needs a
 * result and a record of its own.
 * @param {Case[]} cases The type tests of one of Vitest's projects.
 */
function planCheck(cases) {
  const [{ project, projectName }] = cases;
  const title = projectName ? `type check of ${projectName}` : "type check";
  const parts = groupsOf(cases, (each) => job.projectOf(job.nameOf(each.file)));
  const files = parts.map((part) => part.map((each) => job.nameOf(each.file)));
  for (const [at, part] of parts.entries()) {
    const unit = `${files[at][0]}::${title}`;
    for (const each of part) Object.assign(each, { unit, unitFile: part[0].file });
    if (String(attachments.partsOf(unit)[0]) !== String(files[at])) job.runAnyway(unit);
  }
  const isStarted = cases.some((each) => !job.skipReasonOf(each.unit, job.nameOf(each.unitFile)));
  if (!isStarted) return;
  for (const [at, [{ unit }]] of parts.entries()) {
    job.runAnyway(unit);
    attachments.attach(unit, files[at]);
    marks.need(`unit ${unit}`, title);
  }
  // Vitest may have transformed one for a worker, and then does not read it again.
  for (const { file } of cases) marks.claim("read", title, file);
  followChecker(project, title);
}

/** @param {Case[]} cases All type tests. */
function plan(cases) {
  const sorted = [...cases].sort((one, other) => (one.file < other.file ? -1 : 1));
  groupsOf(sorted, (each) => each.project).forEach(planCheck);
}

module.exports = { plan };
