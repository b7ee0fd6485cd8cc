"""Real servers on loopback, each in a folder of its own, that a test can stop and start again."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import boto3
import psycopg2
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.installs import wait_for

HOST = "127.0.0.1"
KINDS = ("", ".grpc")


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


class Server:
    user = None
    halt = signal.SIGKILL

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        (self.port,) = free_ports(1)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command())),
                stdout=log,
                stderr=log,
                cwd=self.folder,
                user=self.user,
            )
        try:
            wait_for(lambda: self.process.poll() is not None or self.answers())
            assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        except BaseException:
            self.stop()
            raise

    def stop(self):
        """As in a crash."""
        self.process.send_signal(self.halt)
        self.process.wait()


class Redis(Server):
    """It saves nothing, so a restart loses every message."""

    def command(self):
        return ["redis-server", "--bind", HOST, "--port", self.port, "--save", ""]

    def answers(self):
        with suppress(redis.RedisError), self.client() as client:
            return client.ping()
        return False

    def client(self):
        return redis.Redis(HOST, self.port)

    @property
    def variables(self):
        url = f"redis://{HOST}:{self.port}"
        return {"REDIS_URL": f"{url}/0", "CELERY_BROKER_URL": f"{url}/1"}


class Postgres(Server):
    """With its own durable defaults. Its folder's parents must let `nobody` in."""

    user = "nobody" if os.getuid() == 0 else None
    halt = signal.SIGQUIT  # no checkpoint: the next start recovers from the log
    settings = {"max_wal_size": "128MB"}

    def command(self):
        found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        data = self.folder / "data"
        if not data.exists():
            if self.user:
                shutil.chown(self.folder, self.user)
            made = [found, "-D", data, "-U", "crowdspan", "-A", "trust", "-E", "UTF8", "--no-sync"]
            subprocess.check_output([*made, "--no-locale"], user=self.user, cwd=self.folder)
        flags = ["-D", data, "-h", HOST, "-p", self.port, "-k", ""]
        flags += [f"--{name}={value}" for name, value in self.settings.items()]
        return [Path(found).with_name("postgres"), *flags]

    def answers(self):
        with suppress(psycopg2.OperationalError):
            psycopg2.connect(self.variables["DATABASE_URL"]).close()
            return True
        return False

    @property
    def variables(self):
        return {"DATABASE_URL": f"postgres://crowdspan@{HOST}:{self.port}/postgres"}


class Bucket(Server):
    """SeaweedFS, with one bucket."""

    def command(self):
        key = {"accessKey": "crowdspan", "secretKey": "plum-river-88"}
        identity = {
            "name": "crowdspan",
            "credentials": [key],
            "actions": ["Admin", "Read", "Write"],
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{name}.port{kind}" for name in ("master", "volume", "filer") for kind in KINDS]
        flags = dict(zip([*names, "s3.port.grpc"], free_ports(7), strict=True)) | {
            "ip": HOST,
            "dir": self.folder,
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.config": "s3.json",
            "master.volumeSizeLimitMB": 256,
            "master.telemetry": "false",
            "volume.max": 32,
        }
        return ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in flags.items())]

    def answers(self):
        with suppress(BotoCoreError, ClientError):
            client = self.client()
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="crowdspan")
            client.put_object(Bucket="crowdspan", Key="ready", Body=b"yes" * 1000)
            return True
        return False

    def client(self):
        given = self.variables
        return boto3.client(
            "s3",
            endpoint_url=given["AWS_ENDPOINT_URL"],
            aws_access_key_id=given["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=given["AWS_SECRET_ACCESS_KEY"],
            region_name="us-east-1",
            config=Config(retries={"total_max_attempts": 1}, proxies={}),
        )

    def keys(self):
        listed = self.client().list_objects_v2(Bucket="crowdspan", Prefix="install/")
        return [each["Key"].removeprefix("install/") for each in listed.get("Contents", ())]

    @property
    def variables(self):
        return {
            "CROWDSPAN_STORAGE_URL": "s3://crowdspan/install",
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ACCESS_KEY_ID": "crowdspan",
            "AWS_SECRET_ACCESS_KEY": "plum-river-88",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": HOST,
        }
