"""Levels that differ only in case: words are merged, and codes are not."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

_WORD = re.compile(r"[^\W\d_]{3,}")
_SHORT_WORDS = {"no", "ok", "on", "up", "ja", "si", "sí"}
_GENOTYPE = re.compile(r"(?:(.)\1+)+")


def folded(level: str) -> str:
    return unicodedata.normalize("NFC", level).strip().lower()


def is_word(spellings: Iterable[str]) -> bool:
    """Whether these spellings of one text differ as typing does (Male, MALE), and not as codes do (AA, Aa)."""
    forms = {unicodedata.normalize("NFC", spelling).strip() for spelling in spellings}
    parts = [part for form in forms for part in re.findall(r"[^\W\d_]+", form)]
    if len(forms) == 1:
        return True
    if not all(part.isupper() or part[1:] == part[1:].lower() for part in parts):
        return False
    text = min(forms).lower()
    words = [word for word in _WORD.findall(text) if not _GENOTYPE.fullmatch(word)]
    return text in _SHORT_WORDS or any(re.search("[aeiouy]|[^a-z]", word) for word in words)


def are_initials(levels: Iterable[str]) -> bool:
    """Whether a column's levels are the first letters of yes and no, or of male and female."""
    return {level.lower() for level in levels} in ({"y", "n"}, {"m", "f"})


def variants(counts: Mapping[str, int]) -> list[list[str]]:
    """The sets of levels that differ only in case, each with its commonest spelling first."""
    groups = defaultdict(list)
    for level in sorted(counts, key=lambda level: (-counts[level], not level.istitle(), level)):
        groups[folded(level)].append(level)
    return [group for group in groups.values() if len(group) > 1]
