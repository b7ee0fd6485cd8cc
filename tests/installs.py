"""A real install in a folder of its own, driven through its command and its port."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import environ
import psycopg2
from urllib3 import encode_multipart_formdata

from tests.samples import write_jsonl

PASSWORD = "plum-river-77"
BOUNDARY = uuid.uuid4().hex
FORM = f"multipart/form-data; boundary={BOUNDARY}"


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def fresh_database():
    """On the cluster that the tests were given, if any."""
    url, name = os.environ["DATABASE_URL"], f"install_{uuid.uuid4().hex}"
    given = environ.Env.db_url_config(url)
    details = {key.lower(): given[key] or None for key in ("USER", "PASSWORD", "HOST", "PORT")}
    with closing(psycopg2.connect(dbname=given["NAME"], **details)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


class Install:
    patience = 300  # seconds for a command

    def __init__(self, folder, command=None):
        self.folder = folder
        self.command = command or Path(sys.executable).with_name("crowdspan")
        self.home = folder / "home"
        self.env = {
            **os.environ,
            "CROWDSPAN_HOME": str(self.home),
            "LANGUAGE": "en",
        }
        if os.environ.get("DATABASE_URL"):
            self.env["DATABASE_URL"] = fresh_database()

    def start(self, *arguments, **streams):
        command = [self.command, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env, cwd=self.folder, encoding="utf-8", **streams)

    def run(self, *arguments, typed=""):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.start(*arguments, **pipes)
        output, errors = process.communicate(typed, timeout=self.patience)
        assert process.returncode == 0, errors
        return output

    def load(self, slug, records, *flags):
        self.run("import", slug, write_jsonl(self.folder / f"{slug}.jsonl", records), *flags)

    def upload(self, slug, records, *, new=True, **settings):
        """Import these records through the running server: quicker than a command."""
        if new:
            assert self.api("POST", "projects/", {"slug": slug, **settings})[0] == 201
        path = write_jsonl(self.folder / f"{slug}.jsonl", records)
        form, _ = encode_multipart_formdata({"files": (path.name, path.read_bytes())}, BOUNDARY)
        started = self.api("POST", f"projects/{slug}/imports/", form)[1]
        ended = self.outcome(f"projects/{slug}/imports/{started['id']}/")
        assert ended["status"] == "succeeded", ended

    @contextmanager
    def serving(self, *flags):
        log = self.folder / "serve.log"
        with log.open("w") as file:
            self.process = self.start("serve", "--port", 0, *flags, stdout=file, stderr=file)
        try:
            started = wait_for(lambda: re.search(r"is at (\S+)/", log.read_text()) or self.ended)
            assert not self.ended, log.read_text()
            self.url = started[1]
            self.request("GET", "/sign-in/")  # by now it has printed all it will
            link = re.search(r"http\S+/setup/\S+", log.read_text())
            self.setup_link = link and link[0]
            yield self
        finally:
            self.process.terminate()
            self.process.wait(60)
        assert "Traceback" not in log.read_text(), log.read_text()

    @property
    def ended(self):
        return self.process.poll() is not None

    def request(self, method, path, body=None, token=None):
        """The status, and the body: parsed if it is JSON. Bytes are sent as a form."""
        is_form = isinstance(body, bytes)
        headers = {"Content-Type": FORM if is_form else "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        data = body if is_form or body is None else json.dumps(body).encode()
        request = Request(self.url + path, data, headers, method=method)
        try:
            response = build_opener(ProxyHandler({})).open(request, timeout=120)
        except HTTPError as error:
            response = error
        with response:
            text = response.read().decode()
            is_json = response.headers.get_content_type() == "application/json"
            return response.status, json.loads(text) if is_json else text

    def api(self, method, path, body=None):
        return self.request(method, f"/api/v1/{path}", body, self.token)

    def add_admin(self):
        self.token = self.run("token", "root", "--create", "--admin").strip()
        self.run("password", "root", typed=PASSWORD)

    def outcome(self, route):
        def ended():
            job = self.api("GET", route)[1]
            return job["status"] not in ("queued", "running") and job

        return wait_for(ended)

    def finished(self, run_id):
        return self.outcome(f"runs/{run_id}/")
