"""The promise, with builds: every verdict and every output is that of a clean run of everything."""

import random

import pytest

from promise import toolchain
from promise.factory import LIBRARIES, Factory, files_of
from promise.workday import Workday

RUNS = 10


class Trial:
    def __init__(self, sandbox, seed):
        self.sandbox = sandbox
        self.rng = random.Random(seed)
        self.factory = Factory(sandbox, self.rng)
        self.day = Workday(sandbox, self.rng, self.factory)
        self.outcome = None
        # The journal's lines from the last run, and from all.
        self.ran, self.ever_ran = [], set()

    def testwake(self, *arguments):
        self.day.steps.append(" ".join(["testwake", *map(str, arguments)]))
        self.outcome = self.sandbox.run("testwake", *arguments)
        assert self.outcome.code in (0, 1)
        return self.outcome

    def in_shards(self, *options):
        outside = self.sandbox.outside
        plan = ["--plan", outside / "plan.json"] if self.rng.random() < 0.5 else []
        if plan:
            self.testwake("plan", "--shards", "2", "--out", plan[1], *options)
        logs = ""
        for shard in self.rng.sample([1, 2], 2):
            outcome = self.testwake("--shard", f"{shard}/2", "--json", *(plan or options))
            (outside / f"{shard}.json").write_text(outcome.stdout)
            logs += outcome.stderr
        merged = self.testwake("merge", outside / "1.json", outside / "2.json", "--json", *plan)
        merged.stderr = logs + merged.stderr
        return merged

    def run(self, how, *options):
        truth = self.factory.truth()
        journal = self.sandbox.outside / "journal"
        journal.write_text("")
        if how == "shards":
            outcome = self.in_shards(*options)
        else:
            outcome = self.testwake(*how.split(), "--json", *options)
        self.ran = journal.read_text().splitlines()
        self.ever_ran.update(self.ran)
        self.day.steps[-1] += f"  # {', '.join(self.ran)}"
        self.check_files_made_by_hand()
        if self.day.place.misled:
            # No tool could be right now. The next runs show whether the cache was spoiled.
            self.day.do(self.day.remove_outputs, *sorted(self.day.place.misled))
        elif how == "run build":
            self.check_builds(outcome.json["projects"] + outcome.json["builds"], truth)
            assert outcome.code == (not all(truth.outputs.values())), "the exit code is wrong"
        else:
            self.check_tests(outcome, truth)
            self.check_builds(outcome.json["builds"], truth)
        self.day.remember_sources()

    def check_tests(self, outcome, truth):
        projects = {each["name"]: each for each in outcome.json["projects"]}
        for name in self.factory.tested():
            project, (seen, passes) = projects[name], truth.tests[name]
            # In a batch, each member is taken to need the builds that any of them reads from.
            mates = self.factory.batch if name in self.factory.batch else []
            if project["status"] == "blocked" and any(not truth.tests[each][0] for each in mates):
                continue
            assert project["status"] in (
                ("passed", "unaffected") if passes else ("failed", "blocked")
            ), f"{name} has the wrong verdict"
            if project["status"] == "unaffected":
                # A pass on these very files also clears a project that was in doubt.
                was_seen = f"{name} saw {seen}" in self.ever_ran or name == self.factory.by_unit
                assert seen == self.day.base.tests[name][0] or was_seen, f"{name} was left out"
            elif name == self.factory.by_unit:
                self.check_units(project, truth)
            elif seen:
                assert f"{name} saw {seen}" in outcome.stderr, f"{name} should see {seen}"
                self.check_report(name, seen, project)
        is_green = all(truth.tests[name][1] for name in self.factory.tested())
        assert outcome.code == (not is_green), "the exit code is wrong"

    def check_units(self, project, truth):
        if truth.tests[project["name"]][0] is None:
            return
        statuses = {each["name"]: each["status"] for each in project.get("units", [])}
        for unit in self.factory.units():
            seen, passes = truth.tests[unit]
            assert f"{unit} saw {seen}" in self.ever_ran, f"{unit} has never run on these files"
            wanted = "passed" if passes else "failed"
            assert statuses.get(unit, wanted) == wanted, f"{unit} has the wrong verdict"

    def check_report(self, name, seen, project):
        travels = self.factory.second_place != "machine" or self.factory.shares_outputs
        if project["status"] == "passed" and travels:
            report = toolchain.read(self.sandbox.cwd / name / "coverage/seen")
            assert report == seen, f"the coverage report of {name} is not that of its result"

    def check_builds(self, builds, truth):
        for build in builds:
            name = build["name"]
            if build["status"] != "passed":
                continue
            wanted, found = truth.outputs[name], files_of(self.sandbox.cwd / name / "dist")
            assert wanted, f"the build of {name} should fail"
            if self.factory.style(name) not in toolchain.CLEANING:
                found = {path: found.get(path) for path in wanted}
            assert found == wanted, f"the outputs of {name} are wrong"

    def check_files_made_by_hand(self):
        """Only the build itself may do away with one."""
        for path, text in self.day.place.by_hand.items():
            library = path.partition("/")[0]
            is_at_risk = path.endswith(".bin") or self.factory.style(library) in toolchain.CLEANING
            if not (is_at_risk and f"{library} built" in self.ran):
                assert toolchain.read(self.sandbox.cwd / path) == text, f"{path} was lost"
        self.day.forget_what_is_gone()

    def work(self):
        has_hidden_edges = any("none" in each.values() for each in self.factory.edges.values())
        for _ in range(RUNS):
            place = self.day.place
            # A read with no edge selects nothing until the test has been seen to make it.
            if has_hidden_edges and not place.has_run:
                place.has_run = not place.misled and all(self.factory.truth().outputs.values())
                self.run("test", "--all")
            else:
                (how,) = self.rng.choices(["test", "shards", "run build"], [7, 1.5, 1.5])
                is_forced = how == "run build" or self.rng.random() < 0.2
                options = ["--all"] * is_forced + ["--update-cache"] * (self.rng.random() < 0.05)
                self.run(how, *options)
            for _ in range(self.rng.randint(1, 3)):
                self.day.take_a_step()

    def check_that_caching_happens(self):
        day, factory = self.day, self.factory
        day.do(day.mend)
        day.do(day.append_everywhere, "new code")
        day.do(day.remove_outputs, *LIBRARIES)
        self.run("test", "--all")
        self.run("run build", "--all")
        day.do(day.remove_outputs, *LIBRARIES)
        self.run("run build", "--all")
        assert self.ran == [], "outputs were built that could have been restored"
        self.run("test", "--all")
        assert self.ran == [], "unchanged tests ran again"

        day.do(day.append_everywhere, "# a new comment")
        self.run("test", "--all")
        for name in set(factory.tested()) - {*LIBRARIES, *factory.batch, factory.by_unit}:
            ways = {way for _, way in factory.orders[name]["reads"]}
            kinds = {kind for _, kind in factory.needs(name)}
            if not ways & {"map", "source"} and kinds == {"manifest"}:
                assert not any(line.startswith(name) for line in self.ran), (
                    f"{name} ran for a comment"
                )


def test_results_and_outputs_are_those_of_a_clean_run(sandbox, seed):
    trial = Trial(sandbox, seed)
    try:
        trial.work()
        trial.check_that_caching_happens()
    except AssertionError as fault:
        story = [fault, trial.factory, *trial.day.steps, trial.outcome, f"Kept in {sandbox.top}"]
        report = "\n".join([*map(str, story), f"Repeat with --seeds {seed}"])
        raise pytest.fail.Exception(report, pytrace=False) from None
