import subprocess
from pathlib import Path

import pytest

from harness.faults import Workspace


@pytest.fixture
def rounds(request):
    return request.config.getoption("rounds")


@pytest.fixture(scope="session")
def saboteur(tmp_path_factory):
    library = tmp_path_factory.mktemp("saboteur") / "saboteur.so"
    source = Path(__file__).with_name("saboteur.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def shop(sandbox, saboteur):
    made = Workspace(sandbox, saboteur)
    made.share()
    made.expect_right("--all")
    yield made
    made.expect_no_process()


class SmallDisk:
    def __init__(self, folder):
        self.folder = folder

    def fill(self, pages_left=0):
        self.empty()
        with (self.folder / "ballast").open("wb", buffering=0) as ballast:
            size = ballast.write(bytes(8 << 20))
            ballast.truncate(max(size - 4096 * pages_left, 0))

    def empty(self):
        (self.folder / "ballast").unlink(missing_ok=True)

    def remount(self, mode):
        subprocess.run(["mount", "-o", f"remount,{mode}", self.folder], check=True)


@pytest.fixture
def small_disk():
    """Mounts 2 MiB over a folder."""
    mounted = []

    def mount(folder):
        folder.mkdir(exist_ok=True)
        command = ["mount", "-t", "tmpfs", "-o", "size=2m", "none", folder]
        if subprocess.run(command, capture_output=True, check=False).returncode != 0:
            pytest.skip("needs the right to mount a tmpfs")
        mounted.append(folder)
        return SmallDisk(folder)

    yield mount
    for folder in mounted:
        subprocess.run(["umount", "--lazy", folder], check=True)
