// Reaches the modules that Vitest's main process makes for its workers, in any version.
"use strict";

/** The modules that one project has transformed for one kind of environment. */
class Transforms {
  /**
   * @param {any} project
   * @param {string} mode Up to Vitest 3 `ssr` or `web`, and then the name of one of Vite's environments.
   */
  constructor(project, mode) {
    this.project = project;
    this.mode = mode;
    this.environment = project.vitenode ? undefined : project.vite.environments[mode];
  }

  /**
   * @param {string} file
   * @returns {[id: string, code: string | undefined][]}
   */
  variantsOf(file) {
    if (this.environment) {
      const nodes = this.environment.moduleGraph.getModulesByFile(file) ?? [];
      return [...nodes].map((node) => [node.id, node.transformResult?.code]);
    }
    /** @type {Map<string, any>} */
    const cache = this.project.vitenode.fetchCaches[this.mode];
    const ids = cache.has(file)
      ? [file]
      : [...cache.keys()].filter((id) => id.startsWith(`${file}?`));
    return ids.map((id) => [id, cache.get(id).result.code]);
  }

  /**
   * Asks for a module as a worker would.
   * @param {string} id
   */
  async fetch(id) {
    const { project, environment } = this;
    if (!environment) return (await project.vitenode.fetchResult(id, this.mode)).code;
    const request = [id, undefined, environment, false, {}];
    await (project._fetcher?.(...request) ?? project._transformService.fetch(...request));
    return environment.moduleGraph.getModuleById(id)?.transformResult?.code;
  }
}

module.exports = { Transforms };
