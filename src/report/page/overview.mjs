// The parts that no choice alters: the verdict, the failures and the changes.
import { grouped, isFailure, pathOf, projects, urgencyOf } from "./data.mjs";
import {
  badge,
  counted,
  duration,
  figure,
  fill,
  folded,
  linkTo,
  make,
  paged,
  part,
} from "./dom.mjs";
import { factsOf, failedTestsOf, logOf } from "./logs.mjs";

const FAILURES_OPEN = 3;

export function showGraphTitle() {
  const edges = projects.reduce((sum, project) => sum + project.edges.length, 0);
  document.title = "testwake: graph";
  fill(part("verdict"), [
    make("h1", "", "Dependency graph"),
    make("p", "tally", `${counted(projects.length, "project")}, ${counted(edges, "edge")}`),
  ]);
}

/** @param {import("./data.mjs").Run} run */
export function showVerdict(run) {
  const isEmpty = run.spans.length === 0;
  const verdict = !run.passed ? "Failed" : isEmpty ? "Nothing was tested" : "Passed";
  document.title = `testwake: ${verdict}`;
  part("verdict").className = !run.passed ? "failed" : isEmpty ? "" : "passed";
  fill(part("verdict"), [
    make("h1", "", verdict),
    make("p", "tally", `${run.tally} in ${duration(run.seconds)}`),
    make("p", "faint", run.headline),
    ...run.problems.map((problem) => make("p", "notice", problem)),
    run.advice.length > 0 && make("p", "advice faint", run.advice.join("\n")),
  ]);
}

export function showContents() {
  const links = [...document.querySelectorAll("section:not([hidden])")].map((section) => {
    const link = make("button", "link", section.querySelector("h2")?.textContent ?? "");
    link.addEventListener("click", () => section.scrollIntoView());
    return link;
  });
  fill(part("verdict"), [make("nav", "", ...links)]);
}

export function showFailures() {
  const failures = [true, false].flatMap((isBuild) =>
    projects.flatMap((project, at) => {
      const ending = isBuild ? project.built : project.result;
      return ending && isFailure(ending) ? { at, ending, isBuild } : [];
    }),
  );
  if (failures.length === 0) return;
  failures.sort((left, right) => urgencyOf(left.ending) - urgencyOf(right.ending));
  // The members of a shared run have one log, and those that one build blocked have one note.
  const groups = grouped(failures, ({ ending }) => ending.log ?? ending.note);
  /** @param {typeof failures[number]} failure */
  const line = ({ at, ending, isBuild }) =>
    make(
      "li",
      "",
      isBuild && "build of ",
      linkTo(at),
      make(
        "span",
        "faint",
        ` ${[factsOf(ending), projects[at].reason].filter(Boolean).join(" · ")}`,
      ),
    );
  paged(part("failures"), [...groups.values()], 10, (members, place) => {
    const { ending } = members[0];
    const names = members.map(
      ({ at, isBuild }) => (isBuild ? "build of " : "") + projects[at].name,
    );
    const others = names.length > 3 ? ` and ${figure(names.length - 3)} more` : "";
    const entry = folded(
      [badge(ending), " ", make("strong", "", names.slice(0, 3).join(", ") + others)],
      () => [
        paged(make("ul"), members, 5, line),
        failedTestsOf(members.map((member) => member.ending)),
        logOf(ending),
      ],
      place < FAILURES_OPEN,
    );
    entry.className = "card";
    return entry;
  }).hidden = false;
}

/** @param {import("./data.mjs").Run} run */
export function showChanges(run) {
  if (run.changedCount === 0) return;
  const selected = projects.flatMap((project, at) => (project.change === undefined ? [] : at));
  const byFile = [...grouped(selected, (at) => projects[at].change)];
  byFile.sort((left, right) => right[1].length - left[1].length);
  /** @param {number[]} path */
  const line = (path) => {
    // The project's own details have the whole of a long path.
    const shown = path.length > 6 ? [...path.slice(0, 2), -1, ...path.slice(-3)] : path;
    const links = shown.flatMap((at) => [" → ", at < 0 ? `${path.length - 5} more` : linkTo(at)]);
    return make("li", "", ...links, " ", badge(projects[path[path.length - 1]].result));
  };
  const card = paged(make("div", "card"), byFile, 10, ([file, reached], place) =>
    folded(
      [make("code", "", file), ` selects ${counted(reached.length, "project")}`],
      () => {
        const paths = reached.map((at) => pathOf(at).reverse());
        /** @param {number[]} path */
        const urgency = (path) => urgencyOf(projects[path[path.length - 1]].result);
        paths.sort((left, right) => urgency(left) - urgency(right) || left.length - right.length);
        return [paged(make("ul"), paths, 10, line)];
      },
      place < 3,
    ),
  );
  const unlisted = run.changedCount - run.changed.length;
  const files = folded(
    [`${counted(run.changedCount, "changed file")} in all`],
    () => [
      make("p", "faint", "A project that several changes reach is listed under one of them."),
      paged(make("ul"), run.changed, 50, (file) => make("li", "", make("code", "", file))),
      unlisted > 0 && make("p", "faint", `The page leaves out ${figure(unlisted)} more.`),
    ],
    false,
  );
  fill(part("changes"), [fill(card, [files])]).hidden = false;
}
