"""The job and its journal, as docs/development/adapters.md describes them."""

from __future__ import annotations

import hashlib
import json
import os

from testwake_launchers import VARIABLE


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


class Job:
    def __init__(self) -> None:
        self.folder = os.environ[VARIABLE]
        with open(os.path.join(self.folder, "job.json"), encoding="utf-8") as file:
            job = json.load(file)
        self.root: str = job["root"]
        self.by_test: bool = job["unit"] == "test"
        self.reused = set(job["reused"])
        self.reused_files = set(job["reused_files"])
        self.held = set(job["held"])
        self.only = set(job["only"])
        self.share = job.get("share")
        self.alone: bool = job["alone"]
        self.members: list[str] = job["members"]
        self.records_code: bool = job["code"]
        self.memory: str = job["memory"] or self.folder
        self.lines: list[dict[str, object]] = []
        self.has_left_out = False

    def claim(self, runner: str) -> bool:
        try:
            os.mkdir(os.path.join(self.folder, "claimed"))
        except FileExistsError:
            return False
        self.say(runner=runner)
        self.flush()
        return True

    def reuse_nothing(self) -> None:
        self.reused.clear()
        self.reused_files.clear()

    def leave_nothing_out(self) -> None:
        self.reuse_nothing()
        self.only.clear()
        self.share = None

    def skip_reason(self, name: str, file: str) -> str:
        if name in self.reused:
            return "reused"
        if self.only and file not in self.only:
            return "unaffected"
        if not self.share:
            return ""
        drawn = int(digest_of(file)[:6], 16) % self.share["count"] + 1
        return "" if self.share["owners"].get(file, drawn) == self.share["index"] else "other-shard"

    def leaves_out_file(self, file: str) -> bool:
        return file in self.reused_files or bool(self.only and file not in self.only)

    def any_process_has_left_out(self) -> bool:
        return os.path.isdir(os.path.join(self.folder, "left-out"))

    def note_joint_failure(self) -> None:
        """No one unit answers for it. Another process may end the run."""
        os.makedirs(os.path.join(self.folder, "joint-failure"), exist_ok=True)

    def has_joint_failure(self) -> bool:
        return os.path.isdir(os.path.join(self.folder, "joint-failure"))

    def say(self, **fields: object) -> None:
        self.lines.append(fields)

    def flush(self) -> None:
        if self.has_left_out:
            os.makedirs(os.path.join(self.folder, "left-out"), exist_ok=True)
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in self.lines)
        self.lines.clear()
        # One write, since workers share the file.
        with open(os.path.join(self.folder, "journal"), "ab", buffering=0) as journal:
            journal.write(text.encode(errors="replace"))

    def hide_from_tests(self) -> None:
        os.environ.pop(VARIABLE, None)
        for name, separator in (("PATH", ":"), ("PYTHONPATH", ":"), ("NODE_OPTIONS", " ")):
            parts = os.environ.get(name, "").split(separator)
            kept = [part for part in parts if self.folder not in part]
            if not kept:
                del os.environ[name]
            elif kept != parts:
                os.environ[name] = separator.join(kept)
