"""A test that reads wherever its orders and its files lead it. Usage: wanderer.py ORDERS_FILE"""

import hashlib
import json
import os
import sys


def read(place):
    try:
        with open(place, "rb") as file:
            return file.read()
    except OSError:
        return None


def write(place, content):
    os.makedirs(os.path.dirname(place), exist_ok=True)
    with open(place, "wb") as file:
        file.write(content)


def ask_git(root, question):
    import subprocess

    return subprocess.run(["git", "-C", root, *question], capture_output=True, check=False).stdout


def look(root, way, path, may_write):
    if way == "git":
        return ask_git(root, path)
    if way == "derive":
        # As a compiler's cache does, it goes by the copy if there is one, however stale.
        source, copy = (os.path.join(root, each) for each in path)
        content = read(copy)
        if content is None:
            content = read(source) or b"none"
            if may_write:
                write(copy, content)
        return content
    if way == "leave":
        source, left = (os.path.join(root, each) for each in path)
        content = read(source) or b"none"
        if may_write:
            write(left, content)
        return content
    place = os.path.join(root, path)
    if way == "probe":
        return os.path.isdir(place), os.path.exists(place)
    if way == "list":
        return sorted(os.listdir(place)) if os.path.isdir(place) else None
    return read(place)


def observe(root, orders, may_write=False):
    """Returns a digest of all that was seen, and whether the test passes."""
    seen = []
    for way, path, branches in orders["steps"]:
        seen.append(look(root, way, path, may_write))
        # What it reads next follows from what it has just read.
        turn = hashlib.sha256(ascii(seen[-1]).encode()).digest()[0]
        seen.append(look(root, "read", branches[turn % len(branches)], may_write))
    return hashlib.sha256(ascii(seen).encode()).hexdigest()[:16], b"bug" not in seen


def main():
    with open(sys.argv[1]) as file:
        orders = json.load(file)
    digest, passed = observe(orders["way_to_root"], orders, may_write=True)
    print(f"{orders['name']} saw {digest}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
