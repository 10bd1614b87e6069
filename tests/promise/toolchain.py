"""A compiler and a test runner. Usage: toolchain.py ORDERS_FILE ROOT (build|test) NAME...

The orders say how each project builds and what it reads. A journal beside them lists each run.
"""

import hashlib
import json
import os
import sys

# These leave nothing in dist/ but what they have just made.
CLEANING = ("cleaning", "staged")
# These keep an output that they take to be up to date.
INCREMENTAL = ("by-time", "by-state", "by-state-alone")
STYLES = (*CLEANING, "overwriting", *INCREMENTAL)


class BuildError(Exception):
    pass


def read(path):
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return None


def write(path, text):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def write_if_different(path, text):
    if read(path) != text:
        write(path, text)


def files_in(folder):
    return sorted(
        os.path.relpath(os.path.join(parent, name), folder)
        for parent, _, names in os.walk(folder)
        for name in names
    )


def remove_tree(folder):
    for parent, folders, names in os.walk(folder, topdown=False):
        for name in names:
            os.unlink(os.path.join(parent, name))
        for name in folders:
            os.rmdir(os.path.join(parent, name))
    if os.path.isdir(folder):
        os.rmdir(folder)


def digest(value):
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def compile_source(name, text):
    """A comment changes only the source map."""
    if "oops" in text:
        raise BuildError(f"{name} does not compile")
    code = "".join(line for line in text.splitlines(keepends=True) if not line.startswith("#"))
    return {f"{name}.bin": code, f"{name}.map": text}


def is_up_to_date(style, home, name, state):
    source, output = f"{home}/src/{name}", f"{home}/dist/{name}"
    if style not in INCREMENTAL:
        return False
    made = [f"{output}.bin", f"{output}.map"]
    if style != "by-state-alone" and not all(map(os.path.exists, made)):
        return False
    if style == "by-time":
        return all(os.stat(each).st_mtime_ns > os.stat(source).st_mtime_ns for each in made)
    return state.get(name) == digest(read(source))


def build(root, name, orders):
    home, style = f"{root}/{name}", orders[name]["style"]
    dist = f"{home}/dist"
    state_file = f"{home}/{orders[name]['state_file']}"
    state = json.loads(read(state_file) or "{}") if style.startswith("by-state") else {}
    if style == "cleaning":
        remove_tree(dist)
    sources = files_in(f"{home}/src")
    made = {"index": "".join(f"{each}.bin\n" for each in sources), "linked": ""}
    for source in sources:
        if not is_up_to_date(style, home, source, state):
            made |= compile_source(source, read(f"{home}/src/{source}"))
    for library in orders[name]["links"]:
        code = read(f"{root}/{library}/dist/main.bin")
        if code is None:
            raise BuildError(f"{library} is not built")
        made["linked"] += code

    save = write_if_different if orders[name]["spares_writes"] else write
    target = f"{home}/stage-{os.getpid()}" if style == "staged" else dist
    for path, text in made.items():
        save(f"{target}/{path}", text)
    if not os.access(f"{target}/linked", os.X_OK):
        os.chmod(f"{target}/linked", 0o755)
    if not os.path.islink(f"{target}/entry"):
        os.symlink("main.bin", f"{target}/entry")
    if style == "staged":
        remove_tree(dist)
        os.rename(target, dist)
    if style.startswith("by-state"):
        state = {each: digest(read(f"{home}/src/{each}")) for each in sources}
        save(state_file, json.dumps(state))


def look(root, library, way):
    dist = f"{root}/{library}/dist"
    if way == "entry":
        return [read(f"{dist}/entry")]
    if way == "size":
        is_there = os.path.exists(f"{dist}/linked")
        return [str(os.path.getsize(f"{dist}/linked")) if is_there else None]
    if way == "map":
        return [read(f"{dist}/main.map")]
    if way == "source":
        return [read(f"{dist}/main.bin"), read(f"{root}/{library}/src/main")]
    if way == "listing":
        names = [each for each in files_in(dist) if not each.endswith(".map")]
    else:
        names = [*(read(f"{dist}/index") or "").split(), "linked"]
    return [*names, *(read(f"{dist}/{each}") for each in names)]


def observe(root, name, reads):
    """A digest of all that a test sees, and whether it passes."""
    seen = [read(f"{root}/{name}/spec")]
    for library, way in reads:
        seen += look(root, library, way)
    return digest(seen), all(each is not None and "bug" not in each for each in seen)


def note(orders_file, line):
    with open(os.path.join(os.path.dirname(orders_file), "journal"), "a") as journal:
        journal.write(line + "\n")


def run_test(orders_file, root, name, reads, title):
    seen, passed = observe(root, name, reads)
    note(orders_file, f"{title} saw {seen}")
    print(f"{title} saw {seen}")
    return seen, passed


def main(orders_file, root, verb, *names):
    orders = json.loads(read(orders_file))
    if verb == "build":
        note(orders_file, f"{names[0]} built")
        try:
            return build(root, names[0], orders)
        except BuildError as error:
            return str(error)
    failures = 0
    for name in names:
        seen, passed = run_test(orders_file, root, name, orders[name]["reads"], name)
        write(f"{root}/{name}/coverage/seen", seen)
        failures += not passed
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
