import pytest
from playwright.sync_api import expect

from tests.browser.actions import TEXT, sign_in
from tests.samples import answer, span

MARKUP = '"><img src=x onerror=alert(1)></script>'


@pytest.fixture(scope="module")
def addresses(server):
    """Of a project whose every text and name is markup."""
    spans = [span(0, len(MARKUP), MARKUP)]
    answers = [answer(MARKUP, *spans), answer("b", *spans), answer("c", span(0, 2, MARKUP))]
    records = [
        {"id": f"{MARKUP}{n}", "text": f"{MARKUP} {n}", "annotations": answers} for n in range(20)
    ]
    server.load("markup", records, "--overlap", 4)
    run = server.finished(server.api("POST", "projects/markup/runs/", {"epochs": 1})[1]["id"])
    names = ["", "annotate/", "agreement/", "workers/", "inconsistencies/", "documents/"]
    names += ["inconsistencies/?findings=all", "changes/", "import/", "export/", "training/"]
    names += [f"runs/{run['id']}/", "predict/", "members/", "labels/", "settings/"]
    site = ["/", "/new-project/", "/account/", "/api/v1/docs/"]
    return site + [f"/projects/markup/{name}" for name in names]


@pytest.mark.parametrize(("locale", "width"), [("en-US", 1280), ("zh-CN", 390)])
def test_pages_run_under_the_policy_fit_and_keep_text_as_text(
    server, addresses, visitor, locale, width
):
    page = visitor(locale=locale, viewport={"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    sign_in(page, server.url, "root")
    page.goto(f"{server.url}/projects/markup/documents/")
    for address in [*addresses, page.locator("td.short a").first.get_attribute("href")]:
        assert page.goto(server.url + address).status == 200
        if "annotate" in address:
            expect(page.locator(TEXT)).to_contain_text(MARKUP)
        if "docs" in address:
            expect(page.locator(".opblock").first).to_be_visible()
        assert page.locator("img").count() == 0, address
        assert page.evaluate("() => document.documentElement.scrollWidth") <= width, address
    assert all(url.startswith((server.url, "data:")) for url in requests)
