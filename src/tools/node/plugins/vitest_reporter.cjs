// A reporter that has Vitest write its JSON report for testwake, beside the project's own reports.
//
// Vitest's options cannot ask for that. Any `--reporter` replaces the reporters of the settings,
// and an `outputFile` that is one string takes the output of every reporter. testwake copies this
// file to REPORT.cjs, and names the copy with `--reporter`.
"use strict";

const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");

const REPORT = __filename.replace(/\.cjs$/, "");
// testwake checks the report against the summary that these print.
const PRINT_A_SUMMARY = ["default", "verbose", "dot", "basic", "tree", "agent", "minimal"];

/** @param {string} name */
function importAsVitest(name) {
  return import(pathToFileURL(createRequire(realpathSync(process.argv[1])).resolve(name)).href);
}

/** Which entry point has them depends on Vitest's version. */
async function builtInReporters() {
  const { ReportersMap } = await importAsVitest("vitest/node");
  return ReportersMap ?? (await importAsVitest("vitest/reporters")).ReportersMap;
}

/**
 * Vitest 5 keeps no copy of its settings without the command line's, so they are loaded again.
 * @param {any} vitest
 */
async function settingsOf(vitest) {
  const { test, configFile, mode, root, inlineConfig } = (vitest.vite ?? vitest.server).config;
  if (test?.reporters !== vitest.config.reporters) return test;
  if (!configFile) return undefined;
  const vite = await importAsVitest("vite");
  const load = vite.loadConfigFromFile ?? vite.default.loadConfigFromFile;
  const use = { command: "serve", mode };
  return (await load(use, configFile, root, "silent", undefined, inlineConfig.configLoader)).config
    .test;
}

/**
 * Each as a name and its options, or as an instance.
 * @param {any} vitest
 */
async function configuredReporters(vitest) {
  const configured = [(await settingsOf(vitest))?.reporters ?? []].flat();
  const found = configured.map((each) => (typeof each === "string" ? [each] : each));
  return found.some((each) => PRINT_A_SUMMARY.includes(each[0])) ? found : [["default"], ...found];
}

module.exports = class {
  /** @param {any} vitest */
  async onInit(vitest) {
    const builtIn = await builtInReporters();
    /** @param {string} name */
    const classOf = async (name) => {
      if (Object.hasOwn(builtIn, name)) return builtIn[name];
      const id = name === "html" ? "@vitest/ui/reporter" : name;
      return (await (vitest.import ? vitest.import(id) : vitest.runner.executeId(id))).default;
    };
    // Any other reporter is from the user's command line, which does replace the settings.
    const wanted = vitest.config.reporters.length === 1 ? await configuredReporters(vitest) : [];
    for (const each of [...wanted, ["json", { outputFile: REPORT }]]) {
      const reporter = Array.isArray(each) ? new (await classOf(each[0]))(each[1] ?? {}) : each;
      vitest.reporters.push(reporter);
      await reporter.onInit?.(vitest);
    }
  }
};
