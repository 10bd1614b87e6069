"""Restoring and checking the outputs of builds, beside Turborepo."""

import shutil
import subprocess
from pathlib import Path

from peers import PNPM, install_peers
from timing import TESTWAKE, medians, row, run_once
from workspaces import commit_as_base, put

PACKAGES = 100
# Three outputs for each source, as with code, types and a source map. Together about 10 kB.
BUILD = """\
rm -rf dist && mkdir dist
for file in src/*.js; do
  name=dist/$(basename "$file" .js)
  cp "$file" "$name.js" && head -n 20 "$file" >"$name.d.ts"
  od -c "$file" | head -n 80 >"$name.js.map"
done
"""


def generate(top: Path, sources: int) -> None:
    for number in range(PACKAGES):
        folder = top / f"libs/lib{number}"
        needs = {f"lib{each}": "workspace:*" for each in {number // 2, number // 3} - {number}}
        manifest = {"name": folder.name, "version": "1.0.0", "main": "dist/module0.js"}
        put(
            folder / "package.json",
            manifest | {"scripts": {"build": "sh build.sh"}, "dependencies": needs},
        )
        put(folder / "build.sh", BUILD)
        for source in range(sources):
            lines = (
                f"export const v{line} = {hash((number, source, line))};\n" for line in range(80)
            )
            put(folder / f"src/module{source}.js", f"// {number} {source}\n" + "".join(lines))
    put(top / "package.json", {"name": "root", "private": True, "packageManager": PNPM})
    put(top / "pnpm-workspace.yaml", "packages: [libs/*]\nverifyDepsBeforeRun: false\n")
    put(top / "turbo.json", {"tasks": {"build": {"dependsOn": ["^build"], "outputs": ["dist/**"]}}})
    put(top / ".gitignore", "node_modules\n.turbo\ndist\n")
    subprocess.run(["pnpm", "install", "--silent"], cwd=top, check=True)
    commit_as_base(top)


def measure_beside_turborepo(scratch: Path, turbo: str, sources: int, runs: int) -> None:
    # A checkout each, so that neither finds the other's files.
    commands = {"ours": [TESTWAKE, "run", "build", "--all"], "theirs": [turbo, "run", "build"]}
    tops = {name: scratch / f"built-{name}-{sources}" for name in commands}
    for name, top in tops.items():
        generate(top, sources)
        run_once(commands[name], top)

    def remove_outputs() -> None:
        for top in tops.values():
            if len(list(top.glob("libs/*/dist/*"))) not in (0, PACKAGES * sources * 3):
                raise SystemExit(f"not all outputs are in {top}")
            for folder in top.glob("libs/*/dist"):
                shutil.rmtree(folder)

    in_own_checkout = {name: ["env", "-C", str(tops[name]), *commands[name]] for name in commands}
    jobs = {"Restore": remove_outputs, "Nothing to do": lambda: None}
    for job, prepare in jobs.items():
        found = medians(in_own_checkout, scratch, runs, prepare)
        ours, theirs = found["ours"], found["theirs"]
        figures = (
            f"{each.milliseconds:.0f} ms, {each.peak_mib:.0f} MiB" for each in (ours, theirs)
        )
        row(
            job,
            f"{PACKAGES * sources * 3:,}",
            *figures,
            f"{theirs.milliseconds / ours.milliseconds:.1f}x",
        )


def measure_large_output(scratch: Path) -> None:
    row("One output", "Build and store", "Restore")
    for megabytes in (1, 1000):
        top = scratch / f"large-{megabytes}"
        build = f"head -c {megabytes}000000 /dev/urandom > output.bin"
        put(
            top / "registry.toml",
            f'[packages.big]\npath = "big"\ntest = false\nbuild = "{build}"\n',
        )
        put(top / "big/source", str(megabytes))
        put(top / ".gitignore", "*.bin\n")
        commit_as_base(top)
        command = [TESTWAKE, "run", "build", "--all"]
        stored = run_once(command, top)
        (top / "big/output.bin").unlink()
        figures = (stored, run_once(command, top))
        row(f"{megabytes} MB", *(f"{x.milliseconds:.0f} ms, {x.peak_mib:.0f} MiB" for x in figures))
        shutil.rmtree(top)


def measure(scratch: Path, runs: int) -> None:
    turbo = install_peers(scratch / "peers")
    row("Job", "Outputs", "testwake", "Turborepo", "Ratio")
    for sources in (2, 20):
        measure_beside_turborepo(scratch, turbo, sources, runs)
    print()
    measure_large_output(scratch)
