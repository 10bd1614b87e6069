// All about one project.
import { dependents, projects, stepsOf, urgencyOf } from "./data.mjs";
import { badge, counted, figure, fill, folded, linkTo, make, paged, part } from "./dom.mjs";
import { factsOf, failedTestsOf, logOf } from "./logs.mjs";

/** @param {number} at */
function whyOf(at) {
  const { change, reason } = projects[at];
  if (change === undefined) return reason && make("p", "", reason);
  let owner = at;
  const lines = stepsOf(at).map((step) => {
    const line = { owner, text: step.text };
    owner = step.project ?? owner;
    return line;
  });
  const list = make("ol", "path", make("li", "", make("code", "", change), " changed"));
  return paged(list, lines.reverse(), 50, (line) =>
    make("li", "", linkTo(line.owner), ` ${line.text}`),
  );
}

/**
 * @param {string} title
 * @param {import("./data.mjs").Edge[]} edges
 */
function edgesOf(title, edges) {
  /** @param {import("./data.mjs").Edge} edge */
  const row = (edge) =>
    make(
      "li",
      "",
      linkTo(edge.project),
      make("span", "faint", ` ${edge.source}${edge.testOnly ? ", tests only" : ""}`),
    );
  return (
    edges.length > 0 &&
    make(
      "div",
      "",
      make("h4", "", `${title} (${figure(edges.length)})`),
      paged(make("ul"), edges, 12, row),
    )
  );
}

/** @param {import("./data.mjs").Ending} ending */
function unitsOf({ units }) {
  if (!units) return undefined;
  const sorted = [...units].sort((left, right) => urgencyOf(left) - urgencyOf(right));
  const reused = units.filter((unit) => unit.cached).length;
  /** @param {typeof units[number]} unit */
  const row = (unit) =>
    make("li", "", badge(unit), ` ${unit.name} `, make("span", "faint", factsOf(unit)));
  return folded(
    [`${counted(units.length, "unit")}, ${figure(reused)} from the cache`],
    () => [paged(make("ul", "units"), sorted, 20, row)],
    true,
  );
}

/**
 * @param {string} title
 * @param {string | undefined} command
 * @param {import("./data.mjs").Ending} [ending]
 */
function commandOf(title, command, ending) {
  if (!command) return [];
  return [
    make(
      "h4",
      "",
      `${title} `,
      badge(ending),
      " ",
      ending && make("span", "faint", factsOf(ending)),
    ),
    make("p", "", make("code", "", command)),
    ...(ending ? [failedTestsOf([ending]), unitsOf(ending), logOf(ending)] : []),
  ];
}

/** @param {number} [at] */
export function showDetails(at) {
  const panel = part("details");
  panel.replaceChildren();
  panel.hidden = at === undefined;
  if (at === undefined) return;
  const project = projects[at];
  const about = [project.path, project.type, project.quarantined && "in quarantine"];
  const why = whyOf(at);
  fill(panel, [
    make("h3", "", project.name, " ", badge(project.result)),
    make("p", "faint", about.filter(Boolean).join(" · ")),
    project.problem && make("p", "notice", project.problem),
    why && make("h4", "", project.selected ? "Why it is selected" : "Why it is not selected"),
    why,
    ...commandOf("Build", project.build, project.built),
    ...commandOf("Tests", project.test, project.result),
    make("div", "sides", edgesOf("Depends on", project.edges), edgesOf("Used by", dependents[at])),
  ]);
}
