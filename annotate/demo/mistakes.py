"""The mistakes that simulated workers and the noisy split are made of."""

from collections.abc import Callable
from random import Random

from annotate.spans.span import Span

# Takes a true span and its text, and gives what is marked instead: None for nothing.
Mistake = Callable[[Span, str], Span | None]

SUFFIXES = (
    "博物院",
    "博物馆",
    "图书馆",
    "大学",
    "银行",
    "航空",
    "公司",
    "老师",
    "医生",
    "经理",
    "队",
)
CONFUSED_WITH = {"ORG": "LOC", "LOC": "ORG", "PER": "LOC"}
# Words that name nothing, but that a hasty reader might mark.
LOOKALIKES = {
    "PER": ("导师", "同学", "球迷", "总统", "师傅", "奶奶", "爷爷", "学生", "游客", "裁判"),
    "LOC": ("南方", "地球", "老家", "广场", "会议室", "教室", "地铁", "胡同", "酒店"),
    "ORG": ("总部", "大学", "医院", "博物馆", "茶馆", "食堂", "小米", "苹果"),
}


def miss(span: Span, text: str) -> None:
    return None


def lengthen(span: Span, text: str) -> Span:
    """Take in the next character, or the one before where punctuation follows."""
    if text[span.end : span.end + 1].isalpha():
        return span._replace(end=span.end + 1)
    if text[span.start - 1 : span.start].isalpha():
        return span._replace(start=span.start - 1)
    return span


def clip(span: Span, text: str) -> Span:
    """北京大学 becomes 北京."""
    mention = text[span.start : span.end]
    suffix = next((s for s in SUFFIXES if mention[1:].endswith(s)), "")
    return span._replace(end=span.end - len(suffix))


def confuse(span: Span, text: str) -> Span:
    return span._replace(label=CONFUSED_WITH[span.label])


def lookalikes(text: str, chance: float, rng: Random) -> list[Span]:
    return [
        Span(text.index(word), text.index(word) + len(word), label)
        for label, words in LOOKALIKES.items()
        for word in words
        if word in text and rng.random() < chance
    ]
