import ast
import gettext
import io
import re
from pathlib import Path

import django
import pytest
from babel.messages.extract import extract
from django.utils import translation

from annotate.wording import joined
from scripts import translations

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[.\d]*[sdf%]")


@pytest.fixture(scope="module", params=translations.SOURCES)
def domain(request):
    return request.param


@pytest.fixture(scope="module")
def catalog(domain):
    return translations.updated(domain)


def test_every_string_is_translated(catalog):
    assert len(catalog) > 20
    assert translations.untranslated(catalog) == []


def test_translations_keep_their_placeholders(catalog):
    for message in filter(lambda message: message.id, catalog):
        texts = (
            (message.id[0], message.string[0])
            if message.pluralizable
            else (message.id, message.string)
        )
        english, chinese = (sorted(PLACEHOLDER.findall(text)) for text in texts)
        assert english == chinese, message.id


def test_the_compiled_catalog_is_current(domain, catalog):
    stored = (translations.CATALOGS / f"{domain}.mo").read_bytes()
    old, new = (
        gettext.GNUTranslations(io.BytesIO(d)) for d in (stored, translations.compiled(catalog))
    )
    assert {**old._catalog, "": ""} == {**new._catalog, "": ""}


def test_every_message_has_a_template_that_can_be_collected():
    collected = {found for found, _ in translations.strings("django")}
    paths = [
        p for pattern in translations.SOURCES["django"] for p in translations.ROOT.glob(pattern)
    ]
    for path in (path for path in paths if path.suffix == ".py" and path.name != "messages.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Message":
                assert ast.literal_eval(node.args[1]) in collected, path


def test_no_template_has_bare_english():
    names = {"API", "REST", "CSV", "HTML", "F1", "crowd", "span", "crowdspan", "English"}
    names |= {"narrow", "medium"}  # classes, in a block
    hidden = r"\{% blocktranslate.*?endblocktranslate %\}|<pre>.*?</pre>|\{%.*?%\}|\{\{.*?\}\}"
    hidden += r"|\{#.*?#\}|<kbd>.*?</kbd>|aria-current=.page."
    for path in translations.ROOT.glob("templates/**/*.html"):
        text = re.sub(r"<[^>]*>", " ", re.sub(hidden, " ", path.read_text(), flags=re.S))
        assert set(re.findall(r"[A-Za-z]\w*", text)) <= names, path


def test_the_libraries_errors_have_chinese():
    sources = [
        "django/contrib/auth/[fpv]*.py",  # forms, and both kinds of validator
        "django/core/validators.py",
        "django/db/models/fields/related.py",
        "django/forms/fields.py",
        "django/forms/models.py",
        "rest_framework/exceptions.py",
        "rest_framework/fields.py",
    ]
    packages = Path(django.__file__).parents[1]
    with translation.override("zh-hans"):
        said = [
            translation.ngettext(*m, 8) if isinstance(m, tuple) else translation.gettext(m)
            for path in (path for pattern in sources for path in packages.glob(pattern))
            for _, m, *_ in extract("python", io.BytesIO(path.read_bytes()), translations.KEYWORDS)
        ]
    assert len(said) > 100
    assert [words for words in said if words.isascii() and " " in words] == []


def test_sentences_are_joined_as_their_language_does():
    assert joined(["One is gone.", "Two stay."]) == "One is gone. Two stay."
    assert joined(["已删除 1 个。", "保留 2 个。"]) == "已删除 1 个。保留 2 个。"
