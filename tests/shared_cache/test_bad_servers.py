"""Servers that stall, lie or point elsewhere. Each is a mock on loopback."""

import http.server
import itertools
import socketserver
import threading
from contextlib import ExitStack, suppress

import pytest

from harness.machines import expect, new_machine, run_all
from harness.scenario import use
from harness.waiting import WAIT_SECONDS, wait_until

SHOP = "money cart store blog"
TOKEN = "open-sesame-42"


class Keeper(http.server.BaseHTTPRequestHandler):
    """An honest cache, unless a test gives its server a `get` or a `before_put`."""

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def serve_blob(self):
        blobs = self.server.blobs
        self.answer(200, blobs[self.path]) if self.path in blobs else self.answer(404)

    def do_GET(self):
        self.server.logins.append(self.headers["Authorization"])
        with suppress(OSError):
            self.server.get(self)

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.before_put()
        self.server.blobs[self.path] = body
        with suppress(OSError):
            self.answer(201)

    def log_message(self, *_):
        pass


class Mock(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.blobs, self.logins = {}, []
        self.get, self.before_put = Keeper.serve_blob, lambda: None
        self.ended = threading.Event()


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(handler=Keeper):
            mock = stack.enter_context(Mock(handler))
            threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(mock.shutdown)
            stack.callback(mock.ended.set)
            return mock

        yield start


@pytest.fixture
def mock(sandbox, serve):
    made = serve()
    sandbox.env |= {"TESTWAKE_REMOTE": f"http://{made.address}", "TESTWAKE_REMOTE_TOKEN": TOKEN}
    use(sandbox, "shop")
    return made


def leave_only_passes(sandbox):
    """Untraced, a pass comes with no lists of reads and no records of units."""
    sandbox.shell("configure 'trace = false' && commit")


def test_lookups_run_at_once(sandbox, mock):
    leave_only_passes(sandbox)
    # A request for each project, and one for the reads that select.
    all_came = threading.Barrier(5, timeout=WAIT_SECONDS)

    def get(request):
        # Those that follow ask why they missed.
        if next(arrivals) < all_came.parties:
            all_came.wait()
        request.answer(404)

    arrivals = itertools.count()
    mock.get = get
    expect(run_all(sandbox, "-j1"), SHOP)
    assert len(mock.logins) == 5 + 4


def test_a_run_that_the_local_cache_answers_asks_nothing(sandbox, mock):
    expect(run_all(sandbox, write=True), SHOP)
    new_machine(sandbox)
    expect(run_all(sandbox), "")
    mock.logins.clear()
    expect(run_all(sandbox, write=True), "")
    assert mock.logins == []


def test_a_stalled_upload_holds_up_no_test(sandbox, mock):
    sandbox.write(
        "registry.toml",
        """packages.blog = { path = "blog", test = "note blog" }
           packages.cart = { path = "cart", test = "await uploading" }
           packages.store = { path = "store", test = "note store; touch $OUTSIDE/last" }""",
    )

    def stall():
        (sandbox.outside / "uploading").touch()
        wait_until((sandbox.outside / "last").exists)

    mock.before_put = stall
    assert expect(run_all(sandbox, "-j1", write=True), "blog store").ran == ["blog", "store"]
    # Each has a pass by its inputs, one by its reads, and an summary. The rest are lists of reads.
    assert len(mock.blobs) > 3 * 3


def test_uploads_that_never_end_are_one_warning(sandbox, mock):
    sandbox.env["TESTWAKE_REMOTE_TIMEOUT"] = "1s"
    mock.before_put = mock.ended.wait
    expect(run_all(sandbox, write=True), SHOP, warning="remote_timeout")


def endless(request, chunk, pause):
    request.send_response(200)
    request.end_headers()
    while not request.server.ended.wait(pause):
        request.wfile.write(chunk)


LIES = {
    "noise": (lambda request: request.answer(200, b"<html>Please log in</html>"), "damaged"),
    "nothing": (lambda request: request.answer(200), "damaged"),
    "flood": (lambda request: endless(request, bytes(65536), 0), "more than 4"),
    "echo": (lambda request: request.answer(500, str(request.headers).encode()), "HTTP 500"),
    "no-http": (lambda request: request.wfile.write(TOKEN.encode()), "left out"),
}


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_is_one_warning_and_a_miss(sandbox, mock, lie):
    mock.get, warning = LIES[lie]
    assert TOKEN not in expect(run_all(sandbox, "-v", write=True), SHOP, warning=warning).output


@pytest.mark.parametrize("url", ["http://{}", "turbo+http://{}", "s3://bucket"])
def test_a_busy_server_is_asked_again_and_told_not_to_cache(sandbox, serve, url):
    seen, controls = set(), set()

    class Busy(Keeper):
        def answer(self, status, body=b"", **headers):
            controls.add(self.headers["Cache-Control"])
            if (self.command, self.path) not in seen:
                seen.add((self.command, self.path))
                if self.command == "PUT":
                    del self.server.blobs[self.path]
                status, body = (503 if self.command == "PUT" else 500), b""
            super().answer(status, body, **headers)

    address = serve(Busy).address
    sandbox.env |= {"TESTWAKE_REMOTE": url.format(address), "AWS_ENDPOINT_URL": f"http://{address}"}
    use(sandbox, "app")
    expect(run_all(sandbox, write=True), "app")
    new_machine(sandbox)
    expect(run_all(sandbox), "")
    assert controls == {"no-cache"}


def test_what_arrived_in_time_is_used(sandbox, mock):
    leave_only_passes(sandbox)
    expect(sandbox.run("env", "TESTWAKE_REMOTE_WRITE=1", "testwake", "--project", "blog"), "blog")
    sandbox.env["TESTWAKE_REMOTE_TIMEOUT"] = "3s"
    mock.get = lambda request: (
        request.serve_blob() if request.path in mock.blobs else mock.ended.wait()
    )
    new_machine(sandbox)
    expect(run_all(sandbox), "money cart store", warning="remote_timeout")


def test_a_trickle_is_not_waited_for(sandbox, mock):
    sandbox.env["TESTWAKE_REMOTE_TIMEOUT"] = "300ms"
    mock.get = lambda request: endless(request, b".", 0.02)
    expect(run_all(sandbox), SHOP, warning="remote_timeout")


def test_entries_under_other_names_or_cut_short_are_misses(sandbox, mock):
    expect(run_all(sandbox, write=True), SHOP)
    names, blobs = list(mock.blobs), list(mock.blobs.values())
    for wrong in (blobs[1:] + blobs[:1], [blob[:-1] for blob in blobs]):
        mock.blobs = dict(zip(names, wrong, strict=True))
        new_machine(sandbox)
        expect(run_all(sandbox), SHOP, warning="damaged")


def test_a_swapped_log_is_not_shown(sandbox, mock):
    leave_only_passes(sandbox)
    sandbox.shell("configure 'cache.share_logs = true' && commit")
    expect(run_all(sandbox, write=True), SHOP)
    logs = [name for name, blob in mock.blobs.items() if not blob.startswith(b"testwake")]
    mock.blobs |= dict.fromkeys(logs, mock.blobs[logs[0]])
    new_machine(sandbox)
    assert expect(run_all(sandbox), "", warning="damaged").stdout.count("checking") == 1


def test_a_redirect_is_followed_without_the_token(sandbox, mock, serve):
    expect(run_all(sandbox, write=True), SHOP)
    other = serve()
    other.blobs = mock.blobs
    mock.get = lambda request: request.answer(302, Location=f"http://{other.address}{request.path}")
    new_machine(sandbox)
    expect(run_all(sandbox), "")
    assert set(other.logins) == {None}
    other.get = mock.get
    new_machine(sandbox)
    expect(run_all(sandbox), SHOP, warning="HTTP 302")


def test_loopback_is_not_reached_through_a_proxy(sandbox, mock, serve):
    proxy = serve()
    sandbox.env["http_proxy"] = f"http://{proxy.address}"
    expect(run_all(sandbox), SHOP)
    assert (proxy.logins, set(mock.logins)) == ([], {f"Bearer {TOKEN}"})


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (b"*2000000000\r\n", "as Redis does"),
        (b"$2000000000\r\n" + bytes(5_000_000), "more than 4"),
        (b"-ERR unknown command AUTH " + TOKEN.encode() + b"\r\n", "answered ERR;"),
        (b"", "left out"),
    ],
    ids=["long-list", "long-text", "echo", "hang-up"],
)
def test_a_lying_redis_is_one_warning(sandbox, mock, serve, reply, warning):
    class Liar(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(4096)
                self.request.sendall(reply)

    sandbox.env["TESTWAKE_REMOTE"] = f"redis://{serve(Liar).address}"
    assert TOKEN not in expect(run_all(sandbox), SHOP, warning=warning).output
