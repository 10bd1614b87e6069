"""On random trees with random rules, testwake lists the files that git does not ignore."""

import random
import re
import subprocess

TREES = 12
NAMES = [
    *["a", "b", "ab", "ba", "a.c", "A", "1", ".h", "é", "-", "^", "]", "[", "[a]", "[a"],
    *["a b", "a ", " a", "#a", "!a", "*", "?", "\\", "a\\", "{a,b}", "a\r", ":"],
]
PIECES = [
    *["a", "b", "a", "b", ".c", "*", "*", "*", "?", "**", "***", " ", "\\ ", "\\", "\\a", "\\*"],
    *["[ab]", "[!a]", "[^a]", "[a-c]", "[c-a]", "[]]", "[!]]", "[a-]", "[--1]", "[\\]a]", "[", "]"],
    *["[[:alpha:]]", "[![:upper:]1]", "[[:odd:]]", "[[:a]", "[[.a.]]", "[[=a=]]", "[a/]", "[!/]"],
    *["\\/", "\\#", "\\!", "#", "!", "{a,b}", "é", "\r"],
]
# Against its manual, git 2.39 lets these stars cross folders: it cuts the plain start off first.
STARS_AFTER_A_PLAIN_START = re.compile(r"!?[^*?\[\\]*[^*?\[\\/]\*\*")


def random_rule(dice):
    def segment():
        if dice.random() < 0.4:
            return dice.choice([*NAMES, "**", "**", "**", "*", "*"])
        return "".join(dice.choices(PIECES, k=dice.choice([1, 1, 2, 2, 3])))

    while True:
        rule = (
            dice.choice(["", "", "!"])
            + dice.choice(["", "", "", "/"])
            + "/".join(segment() for _ in range(dice.choice([1, 1, 1, 2, 2, 3])))
            + dice.choice(["", "", "", "", "/", " ", "/  ", "//"])
        )
        if not STARS_AFTER_A_PLAIN_START.match(rule):
            return rule


def write_rules(dice, file, most):
    ending = dice.choice(["\n", "\n", "\r\n"])
    rules = ending.join(random_rule(dice) for _ in range(dice.randint(0, most)))
    file.parent.mkdir(exist_ok=True)
    file.write_bytes((dice.choice(["", "", "\ufeff"]) + rules + dice.choice(["", ending])).encode())


def grow(dice, folder, depth):
    """Returns the ignore files that it wants."""
    folder.mkdir()
    wanted = [folder / ".gitignore"] if depth == 0 or dice.random() < 0.4 else []
    for name in sorted({*dice.sample(NAMES, 4), *dice.sample(NAMES[:4], 2)}):
        if depth < 3 and dice.random() < 0.3:
            wanted += grow(dice, folder / name, depth + 1)
        else:
            (folder / name).touch()
    return wanted


def kept_by_git(sandbox, files):
    asked = subprocess.run(
        ["git", "check-ignore", "--stdin", "-z"],
        input="\0".join(files).encode(),
        cwd=sandbox.cwd,
        env=sandbox.env,
        capture_output=True,
        check=False,
    )
    assert asked.returncode in (0, 1), asked.stderr
    return files - set(asked.stdout.decode().split("\0"))


def test_ignore_rules_agree_with_git(sandbox, seed):
    dice = random.Random(seed)
    sandbox.write("registry.toml", 'packages.all = { path = ".", test = "true" }')
    sandbox.git("add", ".")
    sandbox.git("commit", "-m", "base")
    sandbox.git("checkout", "-b", "topic")
    sandbox.git("config", "core.excludesFile", sandbox.outside / "excludes")
    standing = [sandbox.outside / "excludes", sandbox.cwd / ".git/info/exclude"]
    tops = [sandbox.cwd / f"tree{number}" for number in range(TREES)]
    nested = [file for top in tops for file in grow(dice, top, 0)]

    # The second time, testwake has the first verdicts in its snapshot.
    for _ in range(2):
        for file in standing:
            write_rules(dice, file, 2)
        for file in nested:
            write_rules(dice, file, 8)
        found = (each for top in tops for each in top.rglob("*") if each.is_file())
        files = {str(each.relative_to(sandbox.cwd)) for each in found}
        outcome = sandbox.run("testwake", "plan", "--json")
        assert outcome.code == 0, outcome
        assert set(outcome.json["changed"]) == kept_by_git(sandbox, files)
