"""A first split that the user dictates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from sqltree.counting.encoded_table import EncodedTable
from sqltree.counting.encoding import Encoding
from sqltree.data.dataset import Dataset
from sqltree.errors import OptionError, suggest
from sqltree.features.feature import Feature
from sqltree.features.number_line import Bound, number_of, parse_bound
from sqltree.features.value_labels import code_meant
from sqltree.splitting.candidates import Candidates, CutsAt, Division, LevelsAgainstRest
from sqltree.splitting.cuts import one_candidate
from sqltree.splitting.generator import best_candidates
from sqltree.splitting.histogram import Histogram
from sqltree.splitting.ranking import Ranking, Split
from sqltree.splitting.search import Search

_OPERATOR = re.compile(r"<=|>=|==|!=|[<>=]")


class UnsuitableSplit(OptionError):
    """The rule is well formed, but the rows that were counted cannot be split by it."""


@dataclass(frozen=True)
class FirstSplit:
    """With neither cuts nor levels, the feature's best split."""

    feature: Feature
    cuts: tuple[Bound, ...] = ()
    levels: tuple[str, ...] = ()

    def split(self, search: Search, table: EncodedTable, run: Histogram) -> Split:
        """From the feature's histogram at the root. It is made however weak it is."""
        is_given = bool(self.cuts or self.levels)
        encoding = table.encodings[table.positions[self.feature.name]]
        candidates = [self._candidate(encoding, run)] if is_given else best_candidates(search, run)
        best = Ranking(search, candidates, 1).best(0)
        if best is None and is_given:
            free = replace(search, features=replace(search.features, direction=None))
            if Ranking(free, candidates, 1).best(0):
                raise UnsuitableSplit(
                    f"At --first-split, the rows go against --monotone for {self.feature.name!r}. Change one of them."
                )
            raise UnsuitableSplit(
                f"--first-split leaves a branch of {self.feature.name!r} with fewer than the {search.floor:,} rows of "
                "--min-leaf. Move the split, or lower --min-leaf."
            )
        if best is None:
            raise UnsuitableSplit(
                f"--first-split names {self.feature.name!r}, which has no split. Choose another feature."
            )
        return best

    def _candidate(self, encoding: Encoding, run: Histogram) -> Candidates:
        division: Division
        if self.cuts:
            numbers = np.array(encoding.numbers(run.key), dtype=object)
            ends = [int((numbers <= number_of(cut)).sum()) for cut in self.cuts]
            division, parts = CutsAt(self.cuts), np.split(np.arange(len(run)), ends)
        else:
            is_listed = np.isin(run.key, [encoding.level_positions[level] for level in self.levels])
            division = LevelsAgainstRest(run.key[is_listed])
            parts = [np.flatnonzero(is_listed), np.flatnonzero(~is_listed)]
        if not all(map(len, parts)):
            raise UnsuitableSplit(
                f"--first-split leaves a branch of {self.feature.name!r} without rows. "
                "Choose values that divide the rows; `sqltree describe` shows each column's range or levels."
            )
        return one_candidate(run, parts, division, 0.0)


def parse_first_split(text: str | None, dataset: Dataset, option: str = "--first-split") -> FirstSplit | None:
    """`option` is the flag that gave the rule, for messages."""
    if text is None:
        return None
    features = {feature.name: feature for feature in dataset.features}
    name, operator, values = rule_parts(text, list(features), option)
    return _dictated(dataset, features[name], operator, values, option) if operator else FirstSplit(features[name])


def rule_parts(text: str, names: Sequence[str], option: str) -> tuple[str, str, str]:
    """Which of these features a rule names, its operator and its values. A name alone has neither."""
    spellings = {name.casefold(): name for name in names} | {name: name for name in names}
    # A column's name may itself hold an operator, so each is tried in turn as the end of the name.
    readings = [
        (text, "", ""),
        *((text[: at.start()], at.group(), text[at.end() :]) for at in _OPERATOR.finditer(text)),
    ]
    for typed, operator, values in readings:
        if name := spellings.get(typed.strip()) or spellings.get(typed.strip().casefold()):
            return name, operator, values.strip()
    typed = _OPERATOR.split(text)[0].strip()
    raise OptionError(f"{option} names {typed!r}, which is not one of the features in use. {suggest(typed, names)}")


def _dictated(dataset: Dataset, feature: Feature, operator: str, values: str, option: str) -> FirstSplit:
    if feature.kind.is_ordered:
        if operator not in ("<=", ">"):
            raise OptionError(f"{option} cuts {feature.name!r} with <= or >, not {operator}: '{feature.name}<=T'.")
        # One cut may itself hold a comma, as the band '(0, 5]' does.
        with suppress(ValueError):
            return FirstSplit(feature, cuts=(parse_bound(feature, values),))
        cuts = {_cut(feature, cut.strip(), option) for cut in re.split("[,;]", values)}
        return FirstSplit(feature, cuts=tuple(sorted(cuts, key=number_of)))
    if operator not in ("=", "==", "!="):
        raise OptionError(f"{feature.name!r} is a category, so {option} takes '{feature.name}=LEVEL', not {operator}.")
    known = dataset.levels[feature.name]
    labels = dict(feature.value_labels)
    typed = [values] if code_meant(values, labels) in known else values.split(",")
    levels = [code_meant(level if level in known else level.strip(), labels) for level in typed]
    for level in levels:
        if level not in known:
            raise OptionError(f"{option} names {level!r}, not a level of {feature.name!r}. {suggest(level, known)}")
    return FirstSplit(feature, levels=tuple(levels))


def _cut(feature: Feature, text: str, option: str) -> Bound:
    try:
        return parse_bound(feature, text)
    except ValueError as form:
        raise OptionError(f"{option} cannot cut {feature.name!r} at {text!r}. Give {form}.") from None
