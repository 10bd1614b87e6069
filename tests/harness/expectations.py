"""The lines of a scenario that judge the command before them. See docs/development/testing.md."""

import json
import re


def _equal(found, wanted):
    assert found == wanted, f"found {found!r}, wanted {wanted!r}"


def _same_items(found, wanted):
    _equal(sorted(found), sorted(wanted))


def _lookup(value, steps):
    for step in steps:
        if isinstance(value, list):
            matches = [item for item in value if step in (item.get("name"), item.get("path"))]
            assert matches, f"no item has the name or path {step!r}"
            value = matches[0]
        else:
            assert step in value, f"there is no field {step!r}"
            value = value[step]
    return value


class Expectations:
    """Each public method is a keyword, and takes the rest of its line as words."""

    def __init__(self, sandbox, outcome):
        self._sandbox = sandbox
        self._outcome = outcome

    def exit(self, code):
        _equal(self._outcome.code, int(code))

    def ran(self, *words):
        _same_items(self._outcome.ran, words)

    def order(self, *words):
        _equal(self._outcome.ran, list(words))

    def says(self, text, *more):
        for each in (text, *more):
            assert each in self._outcome.output, f"the output lacks {each!r}"

    def omits(self, text, *more):
        for each in (text, *more):
            assert each not in self._outcome.output, f"the output holds {each!r}"

    def matches(self, pattern):
        assert re.search(pattern, self._outcome.output, re.MULTILINE), "no match in the output"

    def projects(self, *paths):
        _same_items([each["path"] for each in self._projects()], paths)

    def selected(self, *paths):
        _same_items([each["path"] for each in self._projects() if each["affected"]], paths)
        assert all(each["reason"] for each in self._projects()), "a decision has no reason"

    def status(self, pair, *more):
        for each in (pair, *more):
            project = each.partition("=")[0]
            _equal(f"{project}={_lookup(self._projects(), [project, 'status'])}", each)

    def cached(self, *paths):
        _same_items([each["path"] for each in self._projects() if each.get("cached")], paths)

    def units(self, word, *names):
        units = [unit for each in self._projects() for unit in each.get("units", [])]
        words = {unit["name"]: "reused" if unit["cached"] else unit["status"] for unit in units}
        _same_items([name for name, found in words.items() if found == word], names)

    def edges(self, *edges):
        paths = {each["name"]: each["path"] for each in self._projects()}
        found = {
            f"{each['path']}->{paths[edge['project']]}"
            for each in self._projects()
            for edge in each["depends_on"]
        }
        _same_items(found, edges)

    def changed(self, *paths):
        _same_items(self._outcome.json["changed"], paths)

    def git_agrees(self, base="main"):
        merge_base = self._sandbox.git("merge-base", base, "HEAD")
        _equal((self._outcome.json["base"] or {}).get("commit"), merge_base)
        self.changed(*self._sandbox.change_by_git(merge_base))

    def json(self, *words):
        *steps, operator, wanted = words
        found = _lookup(self._outcome.json, steps)
        shown = found if isinstance(found, str) else json.dumps(found)
        assert operator in ("is", "has"), "the word before the value must be `is` or `has`"
        assert shown == wanted if operator == "is" else wanted in shown, f"found {shown}"

    def _projects(self):
        return self._outcome.json["projects"]
