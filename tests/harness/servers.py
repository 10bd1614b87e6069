"""The real servers behind the shared cache's backends, on loopback."""

import base64
import hashlib
import hmac
import http.client
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

from harness import TOP
from harness.waiting import wait_until

SECRET = "open-sesame-42"
S3_KEY_ID = "tester"
MEANS = {"minio": "micromamba", "turborepo-remote-cache": "Node 20"}
SEARCH_PATH = f"{TOP}/build/servers/bin{os.pathsep}{os.environ['PATH']}"

NGINX_CONFIG = """\
daemon off;
master_process off;
pid nginx.pid;
error_log stderr;
events {{}}
http {{
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  server {{
    listen 127.0.0.1:{port};
    listen 127.0.0.1:{tls_port} ssl;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    root data;
    dav_methods PUT;
    create_full_put_path on;
    client_max_body_size 4m;
    if ($http_authorization !~ "^(Bearer {secret}|Basic {basic})$") {{ return 401; }}
  }}
}}
"""


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def installer_exists(program):
    """Whether scripts/test has the means to install it here."""
    if program == "turborepo-remote-cache":
        found = shutil.which("node") and subprocess.check_output(["node", "-v"], text=True)
        return bool(found) and int(found[1:].split(".")[0]) >= 20
    return bool(shutil.which("micromamba" if program == "minio" else "apt-get"))


class Server:
    program = ""

    def __init__(self, folder):
        self.path = shutil.which(self.program, path=SEARCH_PATH)
        if not self.path and os.environ.get("CI") and installer_exists(self.program):
            pytest.fail(f"{self.program} was not installed, and CI may not skip it", pytrace=False)
        if not self.path:
            means = MEANS.get(self.program, "apt")
            pytest.skip(f"needs {self.program}, which scripts/test installs where there is {means}")
        self.folder = folder
        self.port, self.tls_port = free_ports(2)
        self.certificate = folder / "certificate.pem"
        self._process = None

    def make_certificate(self):
        request = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
            " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem"
            " -out certificate.pem"
        )
        subprocess.run(request.split(), cwd=self.folder, check=True, capture_output=True)

    def launch(self, *arguments, **variables):
        log = self.folder / "log"
        env = {"PATH": SEARCH_PATH, "HOME": str(self.folder)} | variables
        with log.open("w") as file:
            self._process = subprocess.Popen(
                [self.path, *arguments], cwd=self.folder, env=env, stdout=file, stderr=file
            )
        wait_until(lambda: self._process.poll() is not None or is_listening(self.port))
        assert self._process.poll() is None, f"{self.program} did not start:\n{log.read_text()}"

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()


class Nginx(Server):
    program = "nginx"

    def start(self):
        self.make_certificate()
        (self.folder / "data").mkdir()
        basic = base64.b64encode(f"tester:{SECRET}".encode()).decode()
        (self.folder / "nginx.conf").write_text(
            NGINX_CONFIG.format(port=self.port, tls_port=self.tls_port, secret=SECRET, basic=basic)
        )
        self.launch("-e", "stderr", "-p", self.folder, "-c", "nginx.conf")


class Redis(Server):
    program = "redis-server"

    def start(self):
        self.make_certificate()
        options = (
            f"--bind 127.0.0.1 --port {self.port} --requirepass {SECRET} --tls-port {self.tls_port}"
            " --tls-cert-file certificate.pem --tls-key-file key.pem --tls-auth-clients no"
        )
        self.launch(*options.split(), "--save", "")

    def call(self, *commands):
        """The last command's reply, as text."""
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            lines = [f"AUTH {SECRET}", *commands, "QUIT", ""]
            connection.sendall("\r\n".join(lines).encode())
            replies = connection.makefile().read().splitlines()
        return replies[len(commands) : -1]


class Turborepo(Server):
    program = "turborepo-remote-cache"

    def start(self):
        self.launch(
            HOST="127.0.0.1",
            PORT=str(self.port),
            TURBO_TOKEN=SECRET,
            STORAGE_PATH=str(self.folder / "data"),
            STORAGE_PATH_USE_TMP_FOLDER="false",
            LOG_LEVEL="error",
        )


class Minio(Server):
    program = "minio"

    def start(self):
        self.launch(
            *f"server data --address 127.0.0.1:{self.port}".split(),
            *f"--console-address 127.0.0.1:{self.tls_port}".split(),
            MINIO_ROOT_USER=S3_KEY_ID,
            MINIO_ROOT_PASSWORD=SECRET,
            MINIO_BROWSER="off",
            MINIO_UPDATE="off",
            MINIO_CALLHOME_ENABLE="off",
        )
        wait_until(lambda: self._request("s3", "PUT", "/results")[0] == 200)

    def temporary_credentials(self):
        """A key id, its secret and a session token."""
        status, reply = self._request("sts", "POST", "/", "Action=AssumeRole&Version=2011-06-15")
        assert status == 200, reply
        names = ("AccessKeyId", "SecretAccessKey", "SessionToken")
        return [re.search(f"<{name}>(.*?)<", reply)[1] for name in names]

    def _request(self, service, method, path, body=""):
        def sha256(text):
            return hashlib.sha256(text.encode()).hexdigest()

        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        scope = f"{now[:8]}/us-east-1/{service}/aws4_request"
        headers = {
            "content-type": "application/x-www-form-urlencoded",
            "host": f"127.0.0.1:{self.port}",
            "x-amz-content-sha256": sha256(body),
            "x-amz-date": now,
        }
        names = ";".join(headers)
        lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = sha256(f"{method}\n{path}\n\n{lines}\n{names}\n{sha256(body)}")
        signature = f"AWS4{SECRET}".encode()
        for step in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{now}\n{scope}\n{request}"]:
            signature = hmac.digest(signature, step.encode(), "sha256")
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={S3_KEY_ID}/{scope}, SignedHeaders={names},"
            f" Signature={signature.hex()}"
        )
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
