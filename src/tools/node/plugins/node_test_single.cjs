// Follows the tests of one file of `node --test`, and leaves out those that are reused. A test's
// subtests are part of it.
"use strict";

const { createHook } = require("node:async_hooks");
const { framesAbove } = require("./wrapping.cjs");

/**
 * @param {any} test
 * @returns {string[] | undefined} Undefined for a hook, or what is inside another test.
 */
function titlesOf(test) {
  const titles = [test.name];
  let outer = test.parent;
  for (; outer?.parent; outer = outer.parent) {
    if (outer.constructor.name !== "Suite") return undefined;
    titles.unshift(outer.name);
  }
  return outer ? titles : undefined;
}

/**
 * @param {any} prototype Of Node's tests.
 * @param {import("./single_tests.cjs").SingleTests} tests
 */
function followPrototype(prototype, tests) {
  const { run, postRun } = prototype;
  prototype.run = function (/** @type {unknown[]} */ ...given) {
    const titles = this.constructor === prototype.constructor && !this.skipped && titlesOf(this);
    // Code that has started a test goes on within that test's time.
    if (titles && (this.expectFailure || framesAbove().some(({ file }) => file.startsWith("/"))))
      tests.tangle();
    if (titles && !tests.begin(this, titles.join(" > "))) {
      Object.assign(this, { fn: () => {}, expectedAssertions: undefined });
      this.skip("reused");
    }
    return run.apply(this, given);
  };
  prototype.postRun = function (/** @type {unknown[]} */ ...given) {
    const isOver = this.subtests.every((/** @type {any} */ each) => each.finished);
    if (!isOver && this.constructor === prototype.constructor) tests.tangle();
    const hasFailed = !this.passed || this.subtests.some((/** @type {any} */ each) => !each.passed);
    tests.end(this, hasFailed ? "failed" : this.skipped ? "skipped" : "passed");
    return postRun.apply(this, given);
  };
}

/** @param {import("./single_tests.cjs").SingleTests} tests */
function follow(tests) {
  // The class is not exported, and the root of all tests is its first object.
  const hook = createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test" || resource.constructor.name !== "Test") return;
      hook.disable();
      followPrototype(Object.getPrototypeOf(resource), tests);
    },
  }).enable();
}

module.exports = { follow };
