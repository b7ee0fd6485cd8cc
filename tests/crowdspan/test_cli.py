import gzip
import json

import pytest
from django.db import connection
from django.test import Client

from annotate.models import Project
from crowdspan.cli.dispatch import dispatch
from tests.samples import answer, record, span, write_jsonl

PER = span(0, 2, "PER")
ANSWERS = [answer("a", PER), answer("b", PER), answer("\x1b[31m[bold]c")]
RECORDS = [{"id": "d", "text": "张三在北京", "annotations": ANSWERS}]


@pytest.fixture
def run(db, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGUAGE", "en")
    write_jsonl(tmp_path / "crowd.jsonl", RECORDS)

    def command(line, status=0):
        assert dispatch(line.split()) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return command


def test_import_creates_the_project_as_asked(run):
    summary = json.loads(
        run("import p crowd.jsonl --unit char --overlap 5 --labels ORG,LOC --json")
    )
    assert [summary[key] for key in ("documents", "answers", "annotators", "spans")] == [1, 3, 3, 2]
    project = Project.objects.get()
    assert (project.unit, project.overlap) == ("char", 5)
    assert [label.name for label in project.labels.all()] == ["ORG", "LOC", "PER"]


def test_reports_have_the_contracts_keys(run):
    run("import p crowd.jsonl")
    agreement = json.loads(run("agreement p --json"))
    assert agreement.keys() >= {"cohen_kappa", "fleiss_kappa", "krippendorff_alpha", "labels"}
    assert (agreement["span_f1"], len(agreement["pairs"])) == (pytest.approx(1 / 3), 3)
    (finding,) = json.loads(run("inconsistencies p --json"))["findings"]
    assert (finding["document"], finding["kind"], finding["suggestion"]) == ("d", "missing", PER)
    assert json.loads(run("workers p --json"))["workers"][-1]["reliability"] == 0
    assert json.loads(run("consensus p --method vote --json"))["spans"] == 1
    (agreed,) = json.loads(run("export p --layer consensus"))["spans"]
    assert 0.5 < agreed.pop("confidence") < 1
    assert agreed == PER


@pytest.mark.parametrize("report", ["agreement", "workers", "inconsistencies"])
def test_a_name_stays_text_in_a_terminal(run, report):
    run("import p crowd.jsonl")
    assert r"\x1b[31m[bold]c" in run(f"{report} p")


def test_an_export_replaces_a_file_only_when_whole(run, tmp_path):
    run("import p crowd.jsonl")
    run("export p -o out.jsonl.gz")
    run("export p --layer predictions -o out.jsonl.gz", status=1)
    assert [json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()))] == RECORDS


def test_a_token_has_the_role_it_was_given(run):
    run("import p crowd.jsonl")
    token = run("token bot --create --project p --role annotator").strip()
    client = Client(headers={"Authorization": f"Bearer {token}"})
    assert (
        client.post("/api/v1/projects/p/next/", content_type="application/json").status_code == 204
    )
    assert client.get("/api/v1/projects/p/export/").status_code == 403


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("import q missing.jsonl", "missing.jsonl: The file cannot be read"),
        ("import q crowd.jsonl --overlap 0", "overlap: "),
        ("import p crowd.jsonl --overlap -1", "overlap: "),
        ("import a/b crowd.jsonl", "cannot be a project's short name"),
        ("import q crowd.jsonl --encoding ascii", "crowd.jsonl, line 1: This is not valid ascii"),
        ("agreement q", "no project “q”"),
        ("export p --layer curated --full", "answers layer"),
        ("export p -o crowd.jsonl/x", "cannot be written"),
        ("export p -o mistyped/x", "cannot be written"),
        ("train p --method dcner", "clean split"),
        ("train p --vectors crowd.jsonl", "crowd.jsonl, line 1"),
        ("predict p crowd.jsonl", "no model yet"),
        ("models p --activate 3", "no model 3"),
        ("token ghost", "no user “ghost”"),
        ("token bot --create --role manager", "go together"),
    ],
)
def test_bad_input_gets_a_message(run, line, cause):
    run("import p crowd.jsonl")
    assert cause in run(line, status=1)
    assert list(Project.objects.values_list("slug", "overlap")) == [("p", 3)]


def test_it_speaks_the_locales_language(run, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN.UTF-8")
    assert "没有名为“q”的项目" in run("agreement q", status=1)


def test_an_import_says_which_settings_it_changed(run):
    run("import p crowd.jsonl")
    summary = json.loads(run("import p crowd.jsonl --unit char --overlap 3 --annotator z --json"))
    assert [notice["code"] for notice in summary["notices"]] == [
        "annotator_unused",
        "setting_changed",
    ]
    assert "unit has changed from auto to char" in summary["notices"][1]["detail"]


def test_an_export_as_one_object(run):
    run("import p crowd.jsonl")
    assert json.loads(run("export p --json")) == {"records": RECORDS}


def test_fix_and_undo(run, tmp_path):
    records = [record(n, f"去[北京|ORG]{n}", "noisy") for n in range(4)]
    records += [record(f"c{n}", f"{n}到[北京|LOC]", "clean") for n in range(12)]
    write_jsonl(tmp_path / "splits.jsonl", records)
    run("import p splits.jsonl")
    before = run("export p --full")
    assert "北京/LOC" in run("fix p --dry-run")
    assert json.loads(run("fix p --kind missing --json"))["fixes"] == 0
    assert run("export p --full") == before
    run("inconsistencies p --csv found.csv --html found.html")
    assert (tmp_path / "found.csv").read_text(encoding="utf-8").count("\n") == 5
    assert "北京" in (tmp_path / "found.html").read_text(encoding="utf-8")
    fixed = json.loads(run("fix p --json"))
    assert (fixed["fixes"], "ORG" in run("export p --full")) == (4, False)
    run("undo p")
    assert run("export p --full") == before
    assert "already undone" in run(f"undo p {fixed['changeset']}", status=1)
    assert "no such change" in run("undo p 999", status=1)


@pytest.mark.parametrize("command", ["export p", "payments p", "backup"])
@pytest.mark.parametrize("name", ["data.sqlite3", "data.sqlite3-wal", "home/secret-key", "link"])
def test_no_output_replaces_the_database_or_the_key(
    run, settings, monkeypatch, tmp_path, command, name
):
    run("import p crowd.jsonl")
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    monkeypatch.setitem(connection.settings_dict, "NAME", str(tmp_path / "data.sqlite3"))
    (tmp_path / "link").symlink_to("data.sqlite3")
    (tmp_path / name).write_text("kept")
    assert "among the install's own files" in run(f"{command} -o {name}", 1)
    assert (tmp_path / name).read_text() == "kept"
