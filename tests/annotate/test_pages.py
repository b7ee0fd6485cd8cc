import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from annotate.members import invite
from annotate.models import Membership, Project
from crowdspan.accounts.models import User
from tests.samples import answer, span, texts

BASE = "/projects/news"
PER = span(0, 2, "PER")
SIGN_UP = {"username": "新人", "password1": "plum-river-77", "password2": "plum-river-77"}


def seen(response):
    return re.search(r'name="seen" value="(\w+)"', response.text)[1]


@pytest.fixture
def answered(load):
    load(*({**record, "annotations": [answer("a", PER)]} for record in texts(6)))


def test_an_admin_creates_a_project(db, client):
    client.force_login(User.objects.create(username="root", is_admin=True))
    form = {
        "name": "新闻",
        "slug": "新闻",
        "labels": "人名，地名、 机构;",
        "overlap": 2,
        "unit": "auto",
    }
    assert client.post("/new-project/", form, follow=True).status_code == 200
    labels = Project.objects.get(slug="新闻").labels.values_list("name", "hotkey")
    assert list(labels) == [("人名", "1"), ("地名", "2"), ("机构", "3")]
    assert "Another project" in client.post("/new-project/", form).text


def test_uploads_are_imported_with_their_encoding_stated(pages, exported):
    lines = ["张三今天上午在北京参加了一场会议。", "李四明天下午要去上海看望他的老师。"]
    files = [
        SimpleUploadedFile("a.txt", "\r\n\r\n".join(lines).encode("gb18030")),
        SimpleUploadedFile("b.jsonl", b'{"id": 1, "text": "one"}'),
    ]
    assert "gb18030" in pages.post(f"{BASE}/import/", {"files": files}, follow=True).text
    assert [record["text"] for record in exported()] == [*lines, "one"]


def test_one_bad_upload_stops_them_all(pages, exported):
    files = [SimpleUploadedFile("a.txt", b"fine"), SimpleUploadedFile("b.jsonl", b'\n{"text"')]
    assert "b.jsonl, line 2" in pages.post(f"{BASE}/import/", {"files": files}).text
    assert exported() == []


@pytest.mark.usefixtures("answered")
class TestBulk:
    def test_ticked_documents(self, project, pages, exported):
        ticked = [project.documents.get(key=key).pk for key in ("d1", "d4")]
        pages.post(f"{BASE}/documents/", {"scope": "ticked", "action": "noisy", "document": ticked})
        assert [record["id"] for record in exported(split="noisy")] == ["d1", "d4"]

    def test_all_that_match(self, pages, exported):
        pages.post(f"{BASE}/documents/?q=北京3", {"scope": "all", "action": "noisy"})
        assert [record["id"] for record in exported(split="noisy")] == ["d3"]

    def test_a_sample_into_dev_asks_first_and_can_be_undone(self, project, pages, exported):
        asked = pages.post(f"{BASE}/documents/", {"scope": "sample", "size": 2, "action": "dev"})
        assert exported(split="dev") == []
        fields = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', asked.text)
        pages.post(f"{BASE}/documents/", dict(fields))
        assert len(exported(split="dev")) == 2
        pages.post(f"{BASE}/changes/", {"undo": project.changesets.get().pk})
        assert exported(layer="curated") == []


@pytest.mark.usefixtures("answered")
def test_a_reviewer_curates_but_only_a_manager_sets_splits(project, pages, member, exported):
    reviewer = Client()
    reviewer.force_login(member("rev", "reviewer"))
    url = f"{BASE}/documents/{project.documents.get(key='d0').pk}/"
    reviewer.post(
        url, {"spans": json.dumps([PER]), "split": "test", "seen": seen(reviewer.get(url))}
    )
    assert exported(layer="curated") == [{**texts(1)[0], "spans": [PER]}]
    assert reviewer.post(f"{BASE}/documents/", {"scope": "all", "action": "dev"}).status_code == 403
    pages.post(url, {"spans": "[]", "split": "test", "seen": seen(pages.get(url))})
    assert exported(layer="curated") == [{**texts(1)[0], "spans": [], "split": "test"}]


class TestInvitations:
    @pytest.fixture
    def link(self, pages):
        form = {"action": "invite", "role": "annotator", "places": 1, "days": 1}
        return re.search(r"/join/[\w-]+/", pages.post(f"{BASE}/members/", form).text)[0]

    def test_a_link_admits_as_many_as_it_has_places(self, link):
        assert Client().post(link, SIGN_UP, follow=True).request["PATH_INFO"] == f"{BASE}/annotate/"
        assert Membership.objects.get(user__username="新人").role == "annotator"
        assert Client().post(link, {**SIGN_UP, "username": "late"}).status_code == 404
        assert not User.objects.filter(username="late").exists()

    def test_an_expired_link_admits_nobody(self, project, link):
        project.invitations.update(expires=timezone.now())
        assert Client().post(link, SIGN_UP).status_code == 404

    def test_a_link_never_lowers_a_role(self, project, pages, link):
        pages.post(link)
        assert Membership.objects.get().role == "manager"
        assert project.invitations.get().places == 1

    def test_only_its_digest_is_stored(self, project):
        secret = invite(project=project, role="manager", places=1, days=1)
        assert secret not in str(list(project.invitations.values()))

    def test_it_uses_the_public_address(self, pages, settings):
        settings.PUBLIC_URL = "https://ner.example.org"
        form = {"action": "invite", "role": "annotator", "places": 1, "days": 1}
        assert "https://ner.example.org/join/" in pages.post(f"{BASE}/members/", form).text


def test_a_guideline_is_markdown_and_nothing_more(project, pages):
    project.guideline = "**bold** <script>x</script> [a](javascript:x)"
    project.save()
    page = pages.get(f"{BASE}/annotate/").text
    assert "<strong>bold</strong> &lt;script&gt;" in page
    assert 'href="javascript' not in page


@pytest.mark.usefixtures("answered")
def test_a_stale_page_overwrites_nothing_and_keeps_its_edits(project, pages, exported):
    url = f"{BASE}/documents/{project.documents.get(key='d0').pk}/"
    opened = seen(pages.get(url))
    pages.post(url, {"spans": "[]", "split": "test", "seen": opened})
    mine = {"spans": json.dumps([span(3, 5, "LOC")]), "split": "crowd"}
    refused = pages.post(url, {**mine, "seen": opened})
    assert "has changed since you opened it" in refused.text
    assert mine["spans"] in refused.text
    assert exported(layer="curated", split="test")[0]["spans"] == []
    pages.post(url, {**mine, "seen": seen(refused)})
    assert exported(layer="curated", split="crowd")[0]["spans"] == [span(3, 5, "LOC")]


def test_labels_are_saved_together_so_two_can_swap(project, pages):
    def save(*rows):
        form = {"save": ""}
        for label, (name, hotkey) in zip(project.labels.all(), rows, strict=False):
            form |= {f"{label.pk}-name": name, f"{label.pk}-hotkey": hotkey}
        pages.post(f"{BASE}/labels/", form)
        return list(project.labels.values_list("name", "hotkey"))

    swapped = [("LOC", "2"), ("PER", "p"), ("ORG", "3")]
    assert save(("LOC", "2"), ("PER", "P")) == swapped
    assert (
        save(("ORG", "2")) == save(("LOC", "3")) == save(("LOC", "!")) == save(("", "")) == swapped
    )
