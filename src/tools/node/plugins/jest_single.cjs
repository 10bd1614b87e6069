// Follows the tests of one of Jest's files, and leaves out those that are reused.
"use strict";

/** @param {any} test */
function titleOf(test) {
  const titles = [];
  for (let each = test; each.parent; each = each.parent) titles.unshift(each.name);
  return titles.join(" > ");
}

/**
 * Jest asks whether a test is skipped only after it has announced it.
 * @param {any} test
 * @param {any} state
 */
function isSkipped(test, { hasFocusedTests, testNamePattern }) {
  for (let each = test; each; each = each.parent) if (/skip|todo/.test(each.mode)) return true;
  // The tests that these choose count as a part of the set-up.
  return Boolean(hasFocusedTests || testNamePattern);
}

/**
 * @param {any} environment
 * @param {import("./single_tests.cjs").SingleTests} tests
 */
function follow(environment, tests) {
  const { handleTestEvent } = environment;
  environment.handleTestEvent = function (/** @type {any} */ event, /** @type {any} */ state) {
    const { name, test } = event;
    if (name === "add_test" && event.concurrent) tests.tangle();
    if (name === "test_start" && !isSkipped(test, state) && !tests.begin(test, titleOf(test)))
      test.mode = "skip";
    if (name === "test_skip") tests.end(test, "skipped");
    if (name === "test_done") tests.end(test, test.errors.length > 0 ? "failed" : "passed");
    return handleTestEvent?.call(this, event, state);
  };
}

module.exports = { follow };
