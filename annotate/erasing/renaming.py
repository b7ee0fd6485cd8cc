"""Finding a person's names in a text."""

import re
from collections.abc import Iterable
from typing import Any

LETTER = "0-9A-Za-zÀ-ɏͰ-ԯḀ-ῼ"  # Latin, Greek and Cyrillic, which put spaces between words


def is_distinctive(name: str) -> bool:
    """Nobody could tell the annotator "1" or "a" from the same word in a sentence."""
    return len(name) >= (6 if name.isdecimal() else 2)


class Renaming:
    """In one project. Where `others` there have one of the names, it is left as theirs."""

    def __init__(self, names: Iterable[str], pseudonym: str, others: Iterable[str] = ()) -> None:
        others = set(others)
        self.pseudonym = pseudonym
        self.names = set(names) - others
        self.sought = sorted(filter(is_distinctive, self.names))
        # "ann-marie" is matched first, and stays, when "ann" goes.
        longer = {o for o in others if any(n.lower() in o.lower() for n in self.sought)}
        self._spared = longer | {o.lower() for o in longer} - {n.lower() for n in self.sought}
        words = sorted({*self.sought, *longer}, key=len, reverse=True)
        either = "|".join(map(re.escape, words)) or "(?!)"
        self._pattern = re.compile(f"(?<![{LETTER}])(?:{either})(?![{LETTER}])", re.IGNORECASE)

    def name(self, name: str) -> str:
        return self.pseudonym if name in self.names else name

    def text(self, text: str) -> str:
        return self._pattern.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        return found[0] if self._spared & {found[0], found[0].lower()} else self.pseudonym

    def json(self, value: Any, under: Iterable[str] | None = None) -> Any:
        """In every string, or only in those below one of the keys `under`."""
        if isinstance(value, dict):
            return {
                k: self.json(v, None if k in (under or ()) else under) for k, v in value.items()
            }
        if isinstance(value, list):
            return [self.json(item, under) for item in value]
        if isinstance(value, str) and under is None:
            return self.pseudonym if value in self.names else self.text(value)
        return value

    def details(self, value: Any) -> Any:
        """What a file said of an answer or a document. A name may be a key or a number there."""
        if isinstance(value, dict):
            renamed: dict[str, Any] = {}
            for key, item in value.items():
                new = self.text(key) if self._pattern.fullmatch(key) else key
                while new in renamed:  # "Ann" and "ann" must not become one
                    new += "_"
                renamed[new] = self.details(item)
            return renamed
        if isinstance(value, list):
            return [self.details(item) for item in value]
        if isinstance(value, int) and str(value) in self.sought:
            return self.pseudonym
        return self.text(value) if isinstance(value, str) else value
