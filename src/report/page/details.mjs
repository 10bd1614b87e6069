// All about one project.
import { fileList, filesTitle } from "./changes.mjs";
import { dependents, projects, stepsOf, urgencyOf } from "./data.mjs";
import {
  badge,
  counted,
  figure,
  fileLink,
  fill,
  folded,
  linkTo,
  make,
  paged,
  part,
} from "./dom.mjs";
import { factsOf, failedTestsOf, logOf } from "./logs.mjs";
import { pathsTo } from "./spread.mjs";

/**
 * @param {number} at
 * @param {import("./data.mjs").Step[]} steps From the project to the file.
 * @param {string} file
 */
function stepList(at, steps, file) {
  /** @type {number | string} */
  let owner = at;
  const lines = steps.map((step) => {
    const line = { owner, text: step.text };
    owner = step.project ?? step.unlisted ?? owner;
    return line;
  });
  const list = make("ol", "path", make("li", "", fileLink(file), " changed"));
  return paged(list, lines.reverse(), 50, ({ owner, text }) =>
    make("li", "", typeof owner === "number" ? linkTo(owner) : owner, ` ${text}`),
  );
}

/** @param {number} at */
function whyOf(at) {
  const { change, reason } = projects[at];
  return change === undefined ? reason && make("p", "", reason) : stepList(at, stepsOf(at), change);
}

/** @param {number} at */
function changesReaching(at) {
  const paths = pathsTo(at);
  const total = paths.reduce((sum, { group }) => sum + group.count, 0);
  if (total <= 1) return [];
  /** @param {typeof paths[number]} path */
  const entry = ({ group: { files, count }, steps, inBase }) => {
    const holder = steps()
      .flatMap((step) => step.project ?? [])
      .at(-1);
    const notes = [
      holder !== undefined && ` through ${projects[holder].name}`,
      inBase && " in the base",
    ];
    return folded(
      [...filesTitle(files, count), make("span", "faint", ...notes)],
      () => [
        stepList(at, steps(), files[0]),
        count > 1 && folded([`All ${counted(count, "file")}`], () => fileList(files, count), false),
      ],
      false,
    );
  };
  return [
    make("h4", "", `Every change that reaches it (${counted(total, "file")})`),
    paged(make("div", "reaching"), paths, 5, entry),
  ];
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
  // After `merge`, there may be a result without its command.
  if (!command && !ending?.shard && !ending?.units) return [];
  return [
    make(
      "h4",
      "",
      `${title} `,
      badge(ending),
      " ",
      ending && make("span", "faint", factsOf(ending)),
    ),
    command && make("p", "", make("code", "", command)),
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
    ...changesReaching(at),
    ...commandOf("Build", project.build, project.built),
    ...commandOf("Tests", project.test, project.result),
    make("div", "sides", edgesOf("Depends on", project.edges), edgesOf("Used by", dependents[at])),
  ]);
}
