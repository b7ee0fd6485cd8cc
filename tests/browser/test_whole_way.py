import re

from playwright.sync_api import expect

from tests.browser.actions import TEXT, answer_with, go, mark, marked, sign_up
from tests.installs import Install
from tests.samples import learnable, write_jsonl

SENTENCES = ["张三去了北京", "李四去了上海", "王五去了广州"]
TRAINING = 120_000  # ms


def test_from_an_empty_install_to_predictions(tmp_path, visitor):
    with Install(tmp_path).serving() as server:
        admin = sign_up(visitor(), server.setup_link, "root")

        admin.get_by_role("link", name="New project").click()
        admin.wait_for_load_state()
        admin.get_by_label("Name", exact=True).fill("Trips")
        (tmp_path / "texts.txt").write_text("\n".join(SENTENCES), encoding="utf-8")
        admin.get_by_label("Files", exact=True).set_input_files(tmp_path / "texts.txt")
        expect(admin.get_by_text("text, utf-8")).to_be_visible()
        admin.get_by_label("Your own labels").fill("PER, LOC")
        admin.get_by_role("button", name="Create project").click()

        link = admin.get_by_label("Invitation link").input_value()
        for name in ("ann", "bob", "cat"):
            page = sign_up(visitor(), link, name)
            for sentence in SENTENCES:
                expect(page.locator(TEXT)).to_have_text(sentence)
                mark(page, sentence[:2], "1")
                if (name, sentence) != ("cat", SENTENCES[0]):
                    mark(page, sentence[4:], "2")
                answer_with(page, "Enter")
            expect(page.get_by_text("Nothing is left for you")).to_be_visible()
            expect(page.locator(".side")).to_have_count(0)

        # One pair matches on all 6 spans, and two pairs on 5 of 6: (1 + 2 × 10/11) / 3.
        go(admin, "Agreement")
        expect(admin.locator(".figures dd").first).to_have_text("0.939")
        go(admin, "Inconsistencies")
        admin.get_by_role("link", name="Missing").click()
        expect(admin.get_by_role("row").filter(has_text="cat")).to_contain_text("北京")

        go(admin, "Training")
        expect(admin.locator("#plan")).to_contain_text("It will take")
        admin.get_by_text("Other methods and options").click()
        ablation = admin.get_by_label("Ablation")
        expect(ablation).to_be_disabled()
        admin.locator("[name=method][value=alcrowd]").check()
        ablation.select_option("no-adversary")
        admin.get_by_role("radio", name="DCNER").check()
        expect(ablation).to_have_value("")
        expect(ablation.locator("option:enabled")).to_have_count(5)  # none, and its four
        expect(admin.locator("#plan")).to_contain_text("clean split has no labelled documents")
        admin.get_by_role("button", name="Start training").click()
        expect(admin.get_by_role("alert")).to_contain_text("clean split has no labelled documents")

        go(admin, "Import")
        more = write_jsonl(tmp_path / "a.jsonl", learnable())
        admin.get_by_label("Files", exact=True).set_input_files(more)
        admin.get_by_role("button", name="Import", exact=True).click()
        expect(admin.get_by_role("heading", name="a.jsonl")).to_be_visible()

        go(admin, "Training")
        admin.get_by_text("Other methods and options").click()
        admin.get_by_label("Most epochs").fill("4")
        with admin.expect_websocket() as opened:
            admin.get_by_role("button", name="Start training").click()
        opened.value.wait_for_event("framereceived", lambda f: "dev_f1" in f, timeout=TRAINING)
        expect(admin.locator("#status")).to_have_text("Succeeded", timeout=TRAINING)
        expect(admin.locator(".chart canvas")).to_have_count(2)

        admin.get_by_role("link", name="Judge the model").click()
        admin.get_by_role("link", name="test", exact=True).click()
        expect(admin.locator("#errors")).to_contain_text("的了")
        with admin.expect_download() as download:
            admin.get_by_role("link", name="Download the model").click()
        assert download.value.suggested_filename in admin.locator("#python pre").text_content()

        admin.get_by_role("link", name="Try a prediction").click()
        admin.wait_for_load_state()
        admin.get_by_label("Text").fill("赵六去了成都")
        admin.get_by_role("button", name="Find entities").click()
        expect(admin.locator("#result mark")).to_have_text(["赵六", "成都"])

        admin.get_by_role("link", name="Get a token").click()
        admin.get_by_role("button", name="New token").click()
        server.token = admin.get_by_label("API token").input_value()
        status, reply = server.api("POST", "projects/trips/predict/", {"texts": ["李四去了北京"]})
        found = [(s["start"], s["end"], s["label"]) for s in reply["predictions"][0]["spans"]]
        assert (status, found) == (200, [(0, 2, "PER"), (4, 6, "LOC")])


def test_a_newcomer_uses_the_demo_in_chinese(tmp_path, visitor):
    with Install(tmp_path).serving("--demo") as server:
        page = sign_up(visitor(locale="zh-CN"), server.setup_link, "新人")
        page.get_by_role("link", name="Demo").click()
        expect(page.locator(".demo")).to_contain_text("模拟")
        page.get_by_role("link", name="开始标注").click()
        expect(page.locator(TEXT)).to_be_visible()
        mark(page, page.locator(TEXT).text_content()[:2], "1")
        assert len(marked(page)) == 1
        answer_with(page, "Enter")
        expect(page.locator("#done")).to_have_text("已提交 1 条")

        go(page, "标注员")
        expect(page.get_by_role("rowheader", name="新人")).to_be_visible()
        go(page, "一致性")
        expect(page.locator(".figures dd").first).to_have_text(re.compile(r"0\.\d{3}"))

        page.goto(f"{server.url}/projects/demo/runs/1/")
        page.get_by_role("link", name="试试预测").click(timeout=TRAINING)
        page.wait_for_load_state()
        page.get_by_label("文本").fill("张三明天去杭州。")
        page.get_by_role("button", name="识别实体").click()
        expect(page.locator("#result mark")).to_have_text(["张三", "杭州"])
