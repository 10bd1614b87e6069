// The parts that no choice alters: the verdict and the failures.
import { grouped, isFailure, projects, urgencyOf } from "./data.mjs";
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
const UNTESTED = ["unaffected", "no-tests", "other-shard"];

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
  const isEmpty = projects.every(({ result }) => UNTESTED.includes(result?.status ?? ""));
  const verdict = !run.passed ? "Failed" : isEmpty ? "Nothing was tested" : "Passed";
  document.title = `testwake: ${verdict}`;
  part("verdict").className = !run.passed ? "failed" : isEmpty ? "" : "passed";
  fill(part("verdict"), [
    make("h1", "", verdict),
    make("p", "tally", `${run.tally} in ${duration(run.seconds)}`),
    make("p", "faint", run.headline),
    ...run.problems.map((problem) => make("p", "notice", problem)),
    run.advice?.[0] && make("p", "advice faint", run.advice.join("\n")),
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
  // The members of a batch have one log, and those that one build blocked have one note.
  const groups = grouped(
    failures,
    ({ ending }) => ending.log ?? (ending.status === "blocked" ? ending.note : ending),
  );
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
        ` · ${[factsOf(ending), projects[at].reason].filter(Boolean).join(" · ")}`,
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
