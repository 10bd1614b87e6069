"""--help, the man page and docs/reference/commands.md, held to the grammar."""

import re
import shlex

from harness import TOP
from harness.needs import need


def offered(sandbox, *words):
    kind, _, *choices = sandbox.run("testwake", "__complete", "zsh", *words).stdout.split("\0")[:-1]
    return [choice.split(":")[0] for choice in choices] if kind == "keywords" else []


def grammar(sandbox, *command):
    """The options of the program and of each command."""
    found = {" ".join(command): set(offered(sandbox, *command, "-"))}
    for word in offered(sandbox, *command, ""):
        if not word.startswith("-"):
            found |= grammar(sandbox, *command, word)
    return found


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text))


def test_each_help_has_its_usage_options_and_examples(sandbox):
    commands = grammar(sandbox)
    helps = {name: sandbox.run("testwake", *name.split(), "--help").stdout for name in commands}
    assert len(helps[""].splitlines()) <= 50
    assert commands[""] <= options_in("".join(helps.values()))
    assert "--junit" in commands["merge"] - commands["graph"]
    for name, text in helps.items():
        assert max(map(len, text.splitlines())) <= 110, name
        examples = re.findall(r"^  testwake(.*?)  ", text.split("Examples:")[1], re.M)
        assert 2 <= len(examples) <= 3, name
        if not name:
            continue
        assert f"Usage: testwake {name} " in text
        assert commands[name] <= options_in(text)
        for example in examples:
            words = shlex.split(re.split(r" (?:--|\||>) ", example)[0])
            assert example.startswith(f" {name} ") or example == f" {name}"
            assert options_in(" ".join(words)) <= commands[name], example
            # The folder is looked at once the grammar has accepted all else.
            words = words[: words.index("-C")] if "-C" in words else words
            assert "no folder" in sandbox.run("testwake", *words, "-C", "gone").stderr, example


def test_the_man_page_and_the_docs_name_every_command_and_option(sandbox):
    need(sandbox, "groff")
    page = sandbox.shell("testwake manual | groff -man -ww -Tutf8 -P-cbou")
    assert (page.code, page.stderr) == (0, "")
    docs = (TOP / "docs/reference/commands.md").read_text()
    for name, options in grammar(sandbox).items():
        assert f"testwake {name}" in page.stdout
        assert not name or re.search(f"`{name}[ `]", docs), name
        assert options <= options_in(page.stdout)
        assert options <= options_in(" ".join(re.findall("`(.*?)`", docs)))
