"""Rows to score that have labels where the tree learnt codes, or codes where it learnt labels."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from sqlglot import exp

from sqltree.data.dataset import Source
from sqltree.data.names import listed
from sqltree.data.survey import Rows
from sqltree.errors import DataError
from sqltree.features.feature import Feature, Kind, Storage
from sqltree.features.notation import number_level
from sqltree.features.value_labels import codes_by_label, first_clash, plain_label
from sqltree.messages import note
from sqltree.sql.expressions import Expr, Type, case, column, is_null, literal, select
from sqltree.sql.values import NUMERIC, feature_value, trimmed_text
from sqltree.sql.values.casts import try_cast

_WITH_LEVELS = (Kind.CATEGORY, Kind.ORDINAL)


def recodings(source: Source, features: Sequence[Feature]) -> dict[str, Expr]:
    """For each column that needs it, its text in the terms that the tree learnt."""
    changes, unsure = {}, {}
    for feature in features:
        name, learnt = feature.column, dict(feature.value_labels)
        declared = source.labels.levels.get(name, {})
        if clash := first_clash(learnt, declared):
            raise DataError(
                f"{source.label} codes {name!r} differently from the rows that the tree learnt: {clash}. "
                "Recode it as in training, or save it as a CSV of labels."
            )
        if declared and not learnt:
            changes[name] = _labels_for_codes(feature, declared)
        elif not declared and _may_hold_labels(feature, source.columns[name]):
            unsure[name] = feature
    texts = {name: _candidate_labels(feature, source) for name, feature in unsure.items()}
    for name, seen in Rows(source.engine, source.relation).value_counts(texts).items():
        changes[name] = _codes_for_labels(unsure[name], seen.counts)
    changes = {name: pairs for name, pairs in changes.items() if pairs}
    if changes:
        note(f"In {listed(list(changes))}, codes and labels were matched by the value labels.", routine=True)
    return {name: _mapped(_text(name, source), pairs) for name, pairs in changes.items()}


def recoded_source(source: Source, recoded: Mapping[str, Expr], names: Collection[str]) -> Source:
    """The source's columns `names`, some of them recoded."""
    relation = select({name: recoded.get(name, column(name)) for name in names}, source.relation)
    return replace(source, relation=relation, columns={**source.columns, **dict.fromkeys(recoded, Storage.TEXT)})


def over_original(value: Expr, recoded: Mapping[str, Expr]) -> Expr:
    """An expression over the recoded source, as one over the source itself."""
    return value.transform(
        lambda node: recoded[node.name].copy() if isinstance(node, exp.Column) and node.name in recoded else node
    )


def _may_hold_labels(feature: Feature, storage: Storage) -> bool:
    if storage in NUMERIC and feature.kind in _WITH_LEVELS:
        return any(number_level(label) not in (None, code) for code, label in feature.value_labels)
    return storage is Storage.TEXT and bool(feature.value_labels)


def _text(name: str, source: Source) -> Expr:
    storage = source.columns[name]
    if storage is Storage.TEXT:
        return trimmed_text(column(name))
    return feature_value(Feature(name, Kind.CATEGORY, name, storage), column(name), storage)


def _candidate_labels(feature: Feature, source: Source) -> Expr:
    """The column's text. Of a quantity only the words, since it has few labels among many numbers."""
    text = _text(feature.column, source)
    return text if feature.kind in _WITH_LEVELS else case([(is_null(try_cast(text, Type.DOUBLE)), text)])


def _codes_for_labels(feature: Feature, texts: Collection[str]) -> dict[str, str]:
    """The code of each label among the texts. A label such as `2` may be a code too, and the other texts say which."""
    learnt = dict(feature.value_labels)
    codes = codes_by_label(learnt)
    as_labels = {text: codes[plain_label(text)] for text in texts if plain_label(text) in codes}
    as_codes = {text for text in texts if (number_level(text) or text) in learnt}
    if as_codes.issuperset(as_labels):
        return {}
    is_mixed = not as_codes.issubset(as_labels)
    for text, meant in as_labels.items():
        if len(meant) > 1 or (is_mixed and text in as_codes and meant != [text]):
            raise DataError(
                f"In {feature.column!r}, {text!r} could stand for the codes "
                f"{listed(meant if len(meant) > 1 else [text, *meant])}. Save it with codes, not labels."
            )
    return {text: meant[0] for text, meant in as_labels.items()}


def _labels_for_codes(feature: Feature, declared: Mapping[str, str]) -> dict[str, str]:
    """The level of each code, for a tree that was grown on a file of labels."""
    levels = {plain_label(level): level for level in (*feature.levels, *feature.special_codes)}
    is_learnt = [plain_label(label) in levels for code, label in declared.items() if label != code]
    if not any(is_learnt) or set(levels.values()).issubset(declared):
        return {}
    known = {code: levels[plain_label(label)] for code, label in declared.items() if plain_label(label) in levels}
    return {**declared, **known} if feature.kind in _WITH_LEVELS else known


def _mapped(text: Expr, pairs: Mapping[str, str]) -> Expr:
    return case(((literal(old), literal(new)) for old, new in pairs.items()), text, subject=text)
