import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.installs import Install

ROOT = Path(__file__).resolve().parents[2]


def test_the_wheel_serves_styled_and_translated_pages_outside_the_checkout(tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    subprocess.check_call(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT
    )
    (wheel,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    python = tmp_path / "env/bin/python"
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", wheel
    )
    # It borrows our dependencies, but not the .pth file beside them that names the checkout.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert os.fspath(ROOT) not in run(python, "-c", "import sys; print(sys.path[:-1])")

    with Install(tmp_path, python.with_name("crowdspan")).serving("--demo") as install:
        for page in ("/sign-in/", "/api/v1/docs/"):
            status, html = install.request("GET", page)
            assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', html)
            assert status == 200
            assert "/static/css/site.css" in assets
            assert {install.request("GET", asset)[0] for asset in assets} == {200}
        install.env["LANGUAGE"] = "zh_CN"
        assert "可靠度" in install.run("workers", "demo")
