"""What every backend must do, each against its real server."""

import base64
import random
import socket
import uuid

import pytest

from harness.machines import expect, new_machine, run_all
from harness.sandbox import PATIENCE_SECONDS
from harness.scenario import use
from harness.servers import S3_KEY_ID, SECRET, Minio, Nginx, Redis, Turborepo
from harness.waiting import wait_until

SHOP = "money cart store blog"
# The server, and the URL.
BACKENDS = {
    "file": (None, "file://{folder}/{place}"),
    "http": (Nginx, "http://127.0.0.1:{port}/{place}"),
    "https": (Nginx, "https://127.0.0.1:{tls_port}/{place}"),
    "s3": (Minio, "s3://results/{place}"),
    "redis": (Redis, "redis://127.0.0.1:{port}/3?prefix={place}:"),
    "rediss": (Redis, "rediss://127.0.0.1:{tls_port}?prefix={place}:"),
    "turborepo": (Turborepo, "turbo+http://127.0.0.1:{port}?team={place}"),
}


def on(*names):
    """The tests of one server go to one worker."""
    groups = {name: (BACKENDS[name][0] or Nginx).program for name in names}
    marked = [pytest.param(name, marks=pytest.mark.xdist_group(groups[name])) for name in names]
    return pytest.mark.parametrize("backend", marked, indirect=True)


every_backend = on(*BACKENDS)
every_server = on(*(name for name in BACKENDS if name != "file"))


class Backend:
    def __init__(self, sandbox, name, server):
        self.sandbox, self.name, self.server = sandbox, name, server

    def aim(self, secret=SECRET, port=None):
        """At a place that holds nothing yet."""
        env, server = self.sandbox.env, self.server
        port, tls_port = (port or server.port, port or server.tls_port) if server else (0, 0)
        env["TESTWAKE_REMOTE"] = BACKENDS[self.name][1].format(
            folder=self.sandbox.outside, port=port, tls_port=tls_port, place=uuid.uuid4().hex
        )
        if self.name == "s3":
            env["TESTWAKE_REMOTE_AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{port}"
            env["TESTWAKE_REMOTE_AWS_ACCESS_KEY_ID"] = S3_KEY_ID
            env["TESTWAKE_REMOTE_AWS_SECRET_ACCESS_KEY"] = secret
        else:
            env["TESTWAKE_REMOTE_TOKEN"] = secret
        if self.name in ("https", "rediss"):
            env["TESTWAKE_REMOTE_CA_FILE"] = str(server.certificate)


@pytest.fixture
def backend(request, sandbox, server):
    kind = BACKENDS[request.param][0]
    made = Backend(sandbox, request.param, kind and server(kind))
    made.aim()
    use(sandbox, "shop")
    return made


@every_backend
def test_passes_reach_another_machine_and_no_other_place(sandbox, backend):
    sandbox.shell("put blog/code.txt bug && commit")
    expect(run_all(sandbox), SHOP, code=1)
    new_machine(sandbox)
    expect(run_all(sandbox, write=True), SHOP, code=1)
    new_machine(sandbox)
    assert "checking money" not in expect(run_all(sandbox), "blog", code=1).output
    backend.aim()
    expect(run_all(sandbox, "--retry-failed"), SHOP, code=1)


@every_backend
def test_a_large_entry_comes_back_whole_and_can_be_replaced(sandbox, backend):
    noise = base64.encodebytes(random.randbytes(2_000_000)).decode()
    (sandbox.outside / "log").write_text(noise)
    sandbox.write(
        "registry.toml",
        "cache.share_logs = true\n"
        """packages.blog = { path = "blog", test = 'note blog; cat "$OUTSIDE/log"' }\n""",
    )
    sandbox.shell("commit")
    expect(run_all(sandbox, write=True), "blog")
    new_machine(sandbox)
    came_whole = noise in expect(run_all(sandbox), "").stdout
    assert came_whole
    (sandbox.outside / "log").unlink()
    expect(run_all(sandbox, "--update-cache", write=True), "blog", code=1)
    new_machine(sandbox)
    expect(run_all(sandbox), "blog", code=1)


@every_backend
def test_simultaneous_writers_leave_usable_entries(sandbox, backend):
    jobs = []
    for _ in range(3):
        new_machine(sandbox)
        command = "env TESTWAKE_REMOTE_WRITE=1 testwake --all --update-cache"
        jobs.append(sandbox.start(*command.split()))
    for job in jobs:
        job.process.wait()
    assert [job.finish().code for job in jobs] == [0, 0, 0]
    new_machine(sandbox)
    expect(run_all(sandbox), "")


@every_server
def test_a_wrong_secret_is_one_warning_that_does_not_show_it(sandbox, backend):
    backend.aim(secret="not-the-secret")
    outcome = expect(run_all(sandbox, "-v", "--json", write=True), SHOP, warning="it answered")
    assert "not-the-secret" not in outcome.output


@every_server
def test_a_dead_or_silent_server_is_one_warning(sandbox, backend):
    with socket.socket() as place:
        place.bind(("127.0.0.1", 0))
        backend.aim(port=place.getsockname()[1])
        expect(run_all(sandbox, write=True), SHOP, warning="connect")
        place.listen(64)
        sandbox.env["TESTWAKE_REMOTE_TIMEOUT"] = "200ms"
        expect(run_all(sandbox, "--update-cache", write=True), SHOP, warning="remote_timeout")


@on("http", "s3", "rediss")
def test_tests_get_neither_variables_nor_sockets(sandbox, backend):
    leaks = f"-e _REMOTE -e {SECRET} -e socket:"
    sandbox.write("blog/test.sh", f"! {{ env; ls -l /proc/$$/fd; }} | grep {leaks}")
    sandbox.write("registry.toml", 'packages.blog = { path = "blog", test = "sh test.sh" }')
    expect(run_all(sandbox, write=True), "")


@on("https", "rediss")
def test_an_unknown_certificate_is_refused(sandbox, backend):
    del sandbox.env["TESTWAKE_REMOTE_CA_FILE"]
    expect(run_all(sandbox, write=True), SHOP, warning="TESTWAKE_REMOTE_CA_FILE")


@on("https")
def test_traced_commands_end_after_threads_have_freed_much(sandbox, backend):
    """Failed handshakes leave heaps that malloc trims, and it opens a file to do so."""
    del sandbox.env["TESTWAKE_REMOTE_CA_FILE"]
    for turn in range(4):
        caches = [f"TESTWAKE_CACHE_DIR={sandbox.outside}/{turn}-{each}" for each in range(4)]
        jobs = [sandbox.start("env", cache, "testwake", "--all") for cache in caches]
        for job in jobs:
            job.process.wait(PATIENCE_SECONDS)
        assert [job.finish().code for job in jobs] == [0] * len(jobs)


@on("https", "redis")
def test_a_password_in_the_url_is_used_and_never_shown(sandbox, backend):
    del sandbox.env["TESTWAKE_REMOTE_TOKEN"]
    user = "tester" if backend.name == "https" else "default"
    url = sandbox.env["TESTWAKE_REMOTE"]
    sandbox.env["TESTWAKE_REMOTE"] = url.replace("://", f"://{user}:{SECRET.replace('-', '%2D')}@")
    expect(run_all(sandbox, write=True), SHOP)
    new_machine(sandbox)
    sandbox.env["TESTWAKE_REMOTE"] = url.replace("://", f"://{user}:not-the-secret@")
    assert "not-the" not in expect(run_all(sandbox, "-v"), SHOP, warning="it answered").output


@on("file")
def test_a_folder_that_cannot_be_used_is_one_warning(sandbox, backend):
    sandbox.env["TESTWAKE_REMOTE"] = f"file://{sandbox.cwd}/registry.toml"
    expect(run_all(sandbox, write=True), SHOP, warning="Not a directory")


@on("redis")
def test_redis_entries_expire_and_a_closed_connection_is_opened_again(sandbox, backend):
    sandbox.env["TESTWAKE_REMOTE"] += "&ttl=2h"
    sandbox.shell("""configure_project blog 'build = "touch $OUTSIDE/asked; await closed"'""")
    job = sandbox.start("env", "TESTWAKE_REMOTE_WRITE=1", "testwake", "--project", "blog")
    wait_until((sandbox.outside / "asked").exists)
    assert backend.server.call("CLIENT KILL TYPE normal") != [":0"]
    (sandbox.outside / "closed").touch()
    expect(job.finish(), "blog")
    prefix = sandbox.env["TESTWAKE_REMOTE"].split("prefix=")[1].split("&")[0]
    key = backend.server.call("SELECT 3", f"KEYS {prefix}*")[-1]
    assert 0 < int(backend.server.call("SELECT 3", f"TTL {key}")[0][1:]) <= 7200


def forget_s3_variables(sandbox):
    for name in ("ENDPOINT_URL", "ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        del sandbox.env[f"TESTWAKE_REMOTE_AWS_{name}"]


@on("s3")
def test_jobs_with_temporary_aws_credentials_of_their_own_share_passes(sandbox, backend):
    forget_s3_variables(sandbox)
    sandbox.env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{backend.server.port}"
    names = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
    for ran in (SHOP, ""):
        new_machine(sandbox)
        sandbox.env |= dict(zip(names, backend.server.temporary_credentials(), strict=True))
        expect(run_all(sandbox, write=True), ran)


@on("s3")
def test_aws_settings_come_from_a_profile(sandbox, backend):
    expect(run_all(sandbox, write=True), SHOP)
    new_machine(sandbox)
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"):
        del sandbox.env[f"TESTWAKE_REMOTE_AWS_{name}"]
    sandbox.env["TESTWAKE_REMOTE_AWS_PROFILE"] = "cache"
    sandbox.write(
        f"{sandbox.env['HOME']}/.aws/credentials",
        "[default]\naws_access_key_id = other\naws_secret_access_key = other\n"
        f"[cache]\r\naws_access_key_id={S3_KEY_ID}\r\n",
    )
    sandbox.write(
        f"{sandbox.env['HOME']}/.aws/config",
        "[profile cache]\ns3 =\n  aws_secret_access_key = nested\n"
        f"aws_secret_access_key = {SECRET}\n",
    )
    expect(run_all(sandbox), "")


@on("s3")
def test_a_missing_bucket_and_denied_reads_are_told_from_misses(sandbox, backend):
    sandbox.env["TESTWAKE_REMOTE"] = "s3://absent"
    expect(run_all(sandbox), SHOP, warning="NoSuchBucket")
    new_machine(sandbox)
    backend.aim()
    del sandbox.env["TESTWAKE_REMOTE_AWS_ACCESS_KEY_ID"]
    expect(run_all(sandbox), SHOP, warning="s3:ListBucket")
