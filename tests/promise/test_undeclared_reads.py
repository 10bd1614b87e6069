"""The promise, for tests that read what no registry declares. It holds once they have run."""

import json
import os
import random
import shlex
import sys

from promise import wanderer

RUNS = 10
PROJECTS = ["a", "b", "libs/c"]
FOLDERS = [f"{project}/{name}" for project in PROJECTS for name in ("data", "data/deep")]
INSTALLED = ["node_modules/kit", ".venv/lib/python3/site-packages/kit"]
OUTSIDE = ["../outside/library", "../home/.config/tool"]
NAMES = ("x", "y", "ignored.tmp")
GIT_QUESTIONS = [["tag"], ["ls-files", "b"], ["show", "HEAD:a/data/x"], ["config", "kit.mode"]]
GIT_STEPS = [
    "git tag --force one",
    "git tag --delete one || true",
    "git add --all",
    "commit",
    "git config kit.mode $RANDOM",
    "git config --global kit.mode $RANDOM",
]
# Written by the tests of `a`, and read by those of `b`.
LEFT = "left/behind.tmp"


def files_in(folders):
    return [f"{folder}/{name}" for folder in folders for name in NAMES]


def copy_of(project):
    return f"{project}/derived/copy.tmp"


def draw_step(rng, project, folders):
    files = files_in(folders)
    (way,) = rng.choices(["read", "probe", "list", "git", "derive"], [3, 2, 2, 1, 1])
    path = rng.choice({"list": folders, "git": GIT_QUESTIONS}.get(way, files))
    return [way, [path, copy_of(project)] if way == "derive" else path, rng.sample(files, 2)]


def set_up(sandbox, rng):
    """Returns each project's orders, and the files that a step may change."""
    # What lies in the temporary folder counts for nothing, and the sandbox lies in the usual one.
    sandbox.env["TMPDIR"] = str(sandbox.top / "tmp")
    os.mkdir(sandbox.env["TMPDIR"])
    folders = [*rng.sample(FOLDERS, 3), rng.choice(INSTALLED), rng.choice(OUTSIDE)]
    files = files_in(folders)
    # Most seeds take the default.
    lines = rng.choices([[], ['reuse = "off"'], ['reuse = "on"', "audit = 0"]], [4, 1, 1])[0]
    orders = {}
    for name in PROJECTS:
        steps = [draw_step(rng, name, folders)]
        steps.append([rng.choice(["read", "probe"]), rng.choice(files), rng.sample(files, 2)])
        orders[name] = {"name": name, "way_to_root": os.path.relpath(".", name), "steps": steps}
    if rng.random() < 0.5:
        orders["a"]["steps"].append(["leave", [rng.choice(files), LEFT], files[:1]])
        orders["b"]["steps"].append(["read", LEFT, rng.sample(files, 2)])
    for number, name in enumerate(PROJECTS):
        file = sandbox.outside / f"{number}.json"
        file.write_text(json.dumps(orders[name]))
        test = shlex.join([sys.executable, "-IS", wanderer.__file__, str(file)])
        lines += [f'[packages."{name}"]', f'path = "{name}"', f"test = {json.dumps(test)}"]
        sandbox.write(f"{name}/anchor", "keeps the project's folder in being")
    sandbox.write("registry.toml", "\n".join(lines))
    sandbox.write(".gitignore", "*.tmp\nnode_modules\n.venv")
    for path in rng.sample(files, len(files) // 2):
        sandbox.write(path, "one")
    sandbox.shell("branch_off")
    return orders, [*files, *map(copy_of, PROJECTS), LEFT]


def take_a_step(sandbox, rng, files):
    path = rng.choice(files)
    place = sandbox.cwd / path
    kinds = ["one", "two", "bug", "delete", "link", "discard", "git"]
    (step,) = rng.choices(kinds, [4, 4, 2, 3, 1, 1, 2])
    if step in ("discard", "git"):
        line = rng.choice(GIT_STEPS) if step == "git" else "git add --all && git reset -q --hard"
        sandbox.shell(line)
        return line
    place.unlink(missing_ok=True)
    # A test would write through a link in the place of its own file.
    if step == "link" and path.endswith(NAMES):
        place.parent.mkdir(parents=True, exist_ok=True)
        target = rng.choice([each for each in files if each.endswith(NAMES)])
        place.symlink_to(os.path.relpath(sandbox.cwd / target, place.parent))
    elif step != "delete":
        sandbox.write(path, step)
    return f"{step} {path}"


def test_no_read_goes_unnoticed(sandbox, seed):
    rng = random.Random(seed)
    orders, files = set_up(sandbox, rng)

    def observe_all():
        return {name: wanderer.observe(sandbox.cwd, orders[name]) for name in PROJECTS}

    steps = []
    for run in range(RUNS):
        steps += [take_a_step(sandbox, rng, files) for _ in range(rng.randint(1, 2) if run else 0)]
        before = observe_all()
        outcome = sandbox.run("testwake", "--json", "--jobs", "1")
        after = observe_all()
        steps.append("testwake")
        story = "\n".join([*steps, json.dumps(orders), str(outcome), f"Repeat with --seeds {seed}"])
        for project in outcome.json["projects"]:
            name = project["name"]
            # Nothing says whether `b` is tested before or after `a` leaves its file.
            assert any(
                passed == (project["status"] != "failed")
                and (not project["affected"] or f"{name} saw {digest}" in outcome.stderr)
                for digest, passed in (before[name], after[name])
            ), f"{name} is wrong after:\n{story}"
        if outcome.code == 0 and before == after and rng.random() < 0.3:
            sandbox.shell("commit && git branch --force main")
            steps.append("merge")

    # The first of these may still find a file that the last run made.
    for _ in range(2):
        again = sandbox.run("testwake", "--json", "--jobs", "1").json["projects"]
    rerun = [each for each in again if each["status"] == "passed" and not each["cached"]]
    assert rerun == [], f"an unchanged project ran again. Repeat with --seeds {seed}"
