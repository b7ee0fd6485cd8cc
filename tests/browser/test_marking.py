import json
import time
import uuid

import pytest
from playwright.sync_api import expect

from tests.browser.actions import TEXT, answer_with, drag, go, mark, marked
from tests.samples import span


@pytest.fixture
def annotating(server, page):
    """Opens a new project of these texts, and returns a function that exports it."""

    def start(*texts):
        slug = uuid.uuid4().hex
        server.load(slug, [{"text": text} for text in texts], "--labels", "PER,LOC")
        page.goto(f"{server.url}/projects/{slug}/annotate/")
        expect(page.locator(TEXT)).to_be_visible()
        route = f"projects/{slug}/export/?full=true"
        return lambda: [json.loads(line) for line in server.api("GET", route)[1].split("\n")[:-1]]

    return start


@pytest.mark.parametrize(
    ("text", "words", "offsets"),
    [
        ("𠮷野家在北京", "北京", (4, 6)),
        ("👩‍👩‍👧 到了上海", "上海", (8, 10)),
        ("你好\r\n张三在北京", "张三", (4, 6)),
    ],
)
def test_offsets_count_code_points_of_the_exact_text(page, annotating, text, words, offsets):
    export = annotating(text)
    mark(page, words, "2")
    page.reload()
    expect(page.locator(f"{TEXT} mark")).to_have_text(words)
    answer_with(page, "Enter")

    # And again as curated labels, which go through a form.
    go(page, "Documents")
    page.locator("td.short a").click()
    expect(page.locator("td mark")).to_have_text([words, words])
    page.get_by_role("button", name="Save as reviewed").click()
    expect(page.get_by_text("Saved the curated labels")).to_be_visible()
    expect(page.locator(f"{TEXT} mark")).to_have_text(words)
    assert page.locator(TEXT).text_content() == text

    (record,) = export()
    assert record["text"] == text
    assert record["annotations"][0]["spans"] == record["spans"] == [span(*offsets, "LOC")]


def test_a_selection_never_splits_a_grapheme(page, annotating):
    export = annotating("👩‍👩‍👧 到了上海")
    # No mouse can stop inside the emoji, but a script or an assistive tool can.
    page.locator(TEXT).evaluate(
        "t => getSelection().setBaseAndExtent(t.firstChild, 3, t.firstChild, 5)"
    )
    page.keyboard.press("1")
    answer_with(page, "Enter")
    assert export()[0]["annotations"][0]["spans"] == [span(0, 5, "PER")]


def test_selections_are_trimmed_and_latin_snaps_to_words(page, annotating):
    annotating("张三\u3000在 New York 的北京大学 Peking\n上海")
    mark(page, "张三\u3000", "1")
    mark(page, "ew Yo", "2")
    mark(page, "京大", "2")
    page.keyboard.down("Alt")
    drag(page, "eki")
    page.keyboard.up("Alt")
    page.keyboard.press("2")
    assert marked(page) == ["张三 · PER", "New York · LOC", "京大 · LOC", "eki · LOC"]


def test_relabel_remove_undo_and_redo(page, annotating):
    annotating("张三和李四在北京")
    page.keyboard.press("1")
    drag(page, "张三")
    drag(page, "北京")
    assert marked(page) == ["张三 · PER", "北京 · PER"]
    page.locator(f"{TEXT} mark", has_text="北京").click()
    page.keyboard.press("2")
    page.locator(f"{TEXT} mark", has_text="张三").click()
    page.keyboard.press("Delete")
    assert marked(page) == ["北京 · LOC"]
    for key in ("Control+z", "Control+z", "Control+Shift+z"):
        page.keyboard.press(key)
    assert marked(page) == ["张三 · PER", "北京 · LOC"]


def test_overlap_is_refused_aloud_or_kept_by_the_setting(page, annotating):
    export = annotating("他在北京大学")
    mark(page, "北京", "2")
    mark(page, "在北京大学", "1")
    expect(page.get_by_text("That overlaps “北京”")).to_be_visible()
    go(page, "Settings")
    page.get_by_label("Annotators may overlap spans").check()
    page.get_by_role("button", name="Save").click()
    go(page, "Annotate")
    mark(page, "在北京大学", "1")
    mark(page, "北京", "2")
    answer_with(page, "Enter")
    assert export()[0]["annotations"][0]["spans"] == [span(1, 6, "PER"), span(2, 4, "LOC")]


def test_skip_flag_and_an_empty_answer_are_three_things(page, annotating):
    export = annotating("一", "二", "三")
    answer_with(page, "Shift+S")
    page.keyboard.press("Shift+F")
    page.keyboard.type("1 garbled")
    answer_with(page, "Enter")
    drag(page, "三")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Give the selection a label first")).to_be_visible()
    page.keyboard.press("Escape")
    answer_with(page, "Enter")
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    answers = [record["annotations"][0] for record in export()]
    assert [(a.get("status"), a.get("comment"), a["spans"]) for a in answers] == [
        ("skipped", None, []),
        ("flagged", "1 garbled", []),
        (None, None, []),
    ]


def test_a_failed_submit_keeps_the_work(page, annotating):
    export = annotating("张三在北京")
    mark(page, "张三", "1")
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.get_by_text("The server cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("Submitted so far: 1")).to_be_visible()
    assert export()[0]["annotations"][0]["spans"] == [span(0, 2, "PER")]


def test_a_double_tap_on_enter_does_not_answer_the_next_text(page, annotating):
    export = annotating("张三在北京", "王五在广州")
    page.clock.install()
    page.clock.pause_at(time.time() + 60)  # so the second tap is early on any machine
    page.keyboard.press("Enter")
    expect(page.locator(TEXT)).to_have_text("王五在广州")
    page.keyboard.press("Enter")
    page.clock.resume()
    expect(page.locator("#task")).to_have_attribute("aria-busy", "false")
    assert [len(record["annotations"]) for record in export()] == [1, 0]


def test_other_tabs_neither_lose_work_nor_go_unmentioned(page, annotating):
    export = annotating("张三在北京")
    mark(page, "张三", "1")
    other = page.context.new_page()
    other.goto(page.url)
    go(other, "Labels")
    other.get_by_label("Label", exact=True).first.fill("人名")
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_text("Saved.")).to_be_visible()
    go(other, "Annotate")
    expect(other.locator(TEXT)).to_be_visible()

    page.keyboard.press("Enter")
    expect(page.locator(".span-list")).to_contain_text("张三 · 人名")
    answer_with(page, "Enter")
    answer_with(other, "Enter")
    expect(other.get_by_text("Your first answer stands")).to_be_visible()
    assert export()[0]["annotations"][0]["spans"] == [span(0, 2, "人名")]
