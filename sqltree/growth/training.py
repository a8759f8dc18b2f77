"""From a dataset to a model."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from sqlglot import exp

from sqltree.arrays import Ints
from sqltree.counting.aggregation import CLASS
from sqltree.counting.all_rows import AllRows, all_rows
from sqltree.counting.by_node import recounted, total_sums
from sqltree.counting.by_time import follow_up_columns, with_counted_curves, with_own_exposure
from sqltree.counting.encoded_table import EncodedTable, encoded_table
from sqltree.counting.results import source_changed
from sqltree.counting.routed_rows import RoutedRows, routed_rows
from sqltree.counting.sample import drawn_sample
from sqltree.data.dataset import Dataset
from sqltree.errors import OptionError
from sqltree.features.feature import Feature, Kind
from sqltree.growth.first_split import UnsuitableSplit, parse_first_split
from sqltree.growth.grower import Grower
from sqltree.growth.leaf_limit import within_leaf_limit
from sqltree.growth.recount import on_all_rows, options_on_sample
from sqltree.growth.root_survey import RootSurvey
from sqltree.growth.scorecard import sampled
from sqltree.growth.scorecard.card import Scorecard, chosen_card, finished
from sqltree.growth.scorecard.target import as_modelled
from sqltree.growth.steering import checked_steering
from sqltree.messages import note, progress
from sqltree.model.completion import completed
from sqltree.model.model import Combination, Model
from sqltree.model.monotone import monotone
from sqltree.model.numbering import numbered
from sqltree.model.shrinkage import shrunk
from sqltree.model.tree import Member
from sqltree.objectives.base import Objective
from sqltree.objectives.classes import as_classes
from sqltree.objectives.sums import WEIGHT
from sqltree.objectives.target_parts import TARGET
from sqltree.options.growth_options import GrowthOptions
from sqltree.sql.expressions import Expr, apply, case, column, literal

_MOST_SENTINEL_NOTES = 8


@dataclass(frozen=True)
class Trained:
    model: Model
    survey: RootSurvey
    is_sampled: bool = False
    """Whether the survey saw only a sample of the rows."""

    def note_findings(self) -> None:
        """Tell the user what growing the model showed about the data, and what it assumed."""
        sentinel_notes = islice(self.survey.sentinel_notes(), _MOST_SENTINEL_NOTES)
        for text in (*sentinel_notes, *self.survey.unused_code_notes(), *self.survey.other_notes):
            note(f"Of the sample: {text}" if self.is_sampled else text)
        self.model.objective.note_assumptions(self.model.options)


class _Task(NamedTuple):
    """The rows as one tree of a model sees them."""

    table: EncodedTable
    totals: Ints
    stage: str = ""


class _Grown(NamedTuple):
    """A model's pruned trees, still without estimates and final ids."""

    objective: Objective
    trees: Sequence[Member]
    survey: RootSurvey
    missing_rows: Mapping[str, int]


def train(dataset: Dataset, options: GrowthOptions) -> Model:
    """Encode the dataset, grow a model on it, and tell the user what that showed about the data."""
    with training_table(dataset, options) as table:
        trained = grow_model(table, options)
    trained.note_findings()
    return replace(trained.model, distributions=trained.survey.distributions(trained.model.used_features))


@contextmanager
def training_table(
    dataset: Dataset, options: GrowthOptions, extra: Mapping[str, Expr] | None = None
) -> Iterator[EncodedTable]:
    """The dataset encoded for these options. Options that do not suit it are refused before any heavy work.

    Under --sample a scratch table is written only if `extra` columns are given, as by `cv`, which reads it often.
    """
    options, dataset = checked_steering(options, dataset), as_modelled(dataset, options)
    objective, kept = dataset.objective(options), {**follow_up_columns(dataset), **(extra or {})}
    # Refuses a bad --first-split before any scan.
    parse_first_split(options.first_split, dataset)
    is_sampled = options.sample is not None and options.sample < dataset.stored_rows
    is_kept = extra is not None
    with (
        all_rows(dataset, objective, kept, is_kept)
        if is_sampled
        else _encoded(dataset, options, kept, grows_trees=not options.is_scorecard)
    ) as table:
        yield table


def _encoded(
    dataset: Dataset, options: GrowthOptions, extra: Mapping[str, Expr], grows_trees: bool = False
) -> AbstractContextManager[EncodedTable]:
    first_split = parse_first_split(options.first_split, dataset)
    cuts = {first_split.feature.name: first_split.cuts} if first_split else {}
    return encoded_table(dataset, options, dataset.objective(options), extra=extra, cuts=cuts, grows_trees=grows_trees)


def grow_model(table: EncodedTable, options: GrowthOptions, stage: str = "") -> Trained:
    """A model of the table's rows. `stage` starts each progress message."""
    table, options = with_own_exposure(table), checked_steering(options, table.dataset)
    dataset = table.dataset
    combination, scale = Combination.SUM if options.is_scorecard else Combination(options.multiclass), None
    if combination is Combination.SUM:
        card, missing_rows = (
            _scorecard_on_sample(table, options, stage)
            if isinstance(table, AllRows)
            else _scorecard(table, options, stage)
        )
        objective, trees, scale, survey = card.trees[0].objective, list(card.trees), card.scale, card.survey
    else:
        objective, grown, survey, missing_rows = (
            _grown_on_sample(table, options, stage) if isinstance(table, AllRows) else _grown(table, options, stage)
        )
        trees = [numbered(monotone(shrunk(tree, options.smoothing), options.directions), options) for tree in grown]
    members = tuple(trees)
    used = {node.split_feature for member in members for node in member.nodes}
    model = Model(
        target=dataset.target,
        objective=objective,
        combination=combination,
        members=members,
        features=tuple(as_stored(feature, feature.name in used) for feature in dataset.features),
        options=options,
        source=dataset.source.label,
        rows_without_target=dataset.rows_without_target,
        missing_rows=missing_rows,
        where=dataset.where,
        weight_column=dataset.weight_column,
        frequency_column=dataset.frequency_column,
        target_parts={role: own for role, own in dataset.outcome.features.items() if role != TARGET},
        scale=scale,
        # A sample may lack a rare third value.
        flags=frozenset(() if isinstance(table, AllRows) else survey.flags & used),
    )
    return Trained(model, survey, is_sampled=isinstance(table, AllRows))


def _grown(table: EncodedTable, options: GrowthOptions, stage: str) -> _Grown:
    objective, tasks = _tasks(table, options)
    trees, surveys = zip(*(_grow_tree(own.table, own.totals, options, stage + own.stage) for own in tasks), strict=True)
    return _Grown(objective, trees, surveys[0], surveys[0].missing_rows)


def _grown_on_sample(table: AllRows, options: GrowthOptions, stage: str) -> _Grown:
    """The splits come from a sample, and everything else from one scan of all the rows."""
    assert options.sample is not None
    dataset = table.dataset
    progress(f"{stage}drawing the sample")
    with drawn_sample(table, options.sample) as sample:
        on_sample = options_on_sample(options, sample.rows, min(sample.rates))
        with _encoded(sample.dataset, options, sample.columns) as encoded:
            try:
                grown = _grown(sample.standing_for_all(encoded), on_sample, stage)
            except UnsuitableSplit as error:
                raise OptionError(f"{error}\nThat was judged on the sample, so a larger --sample may help.") from None
        trees = [completed(tree, dataset.levels) for tree in grown.trees]
        progress(f"{stage}counting all rows")
        with routed_rows(sample.whole, trees) as routed:
            objective, tasks = _routed_tasks(table, routed, options)
            trees = [
                on_all_rows(tree, routed, position, task.table, options, grown.survey.feature_charge)
                for position, (tree, task) in enumerate(zip(trees, tasks, strict=True))
            ]
            return _Grown(objective, trees, grown.survey, routed.missing_rows)


def _scorecard(table: EncodedTable, options: GrowthOptions, stage: str) -> tuple[Scorecard, Mapping[str, int]]:
    """With each feature's missing rows."""
    _, [task] = _tasks(table, options)
    card = chosen_card(task.table, task.totals, options, stage)
    return finished(card, task.table, task.totals, options), card.survey.missing_rows


def _scorecard_on_sample(table: AllRows, options: GrowthOptions, stage: str) -> tuple[Scorecard, Mapping[str, int]]:
    assert options.sample is not None
    progress(f"{stage}drawing the sample")
    with drawn_sample(table, options.sample) as sample:
        on_sample = sampled.with_safe_floor(options, sample)
        with _encoded(sample.dataset, options, sampled.sample_columns(sample)) as encoded:
            _, [task] = _tasks(sampled.as_counted_in_rounds(sample, encoded), on_sample)
            card = sampled.for_all_values(chosen_card(task.table, task.totals, on_sample, stage), table.dataset.levels)
        progress(f"{stage}counting all rows")
        with routed_rows(sample.whole, card.trees) as routed:
            _, [task] = _routed_tasks(table, routed, options)
            return sampled.on_all_rows(card, routed, task.table, task.totals, options), routed.missing_rows


def _routed_tasks(table: AllRows, routed: RoutedRows, options: GrowthOptions) -> tuple[Objective, list[_Task]]:
    objective, tasks = _tasks(routed.table, options)
    if table.where is None and tasks[0].table.aggregation.objective.rows(tasks[0].totals) != table.dataset.rows:
        raise source_changed()
    return objective, tasks


def _tasks(table: EncodedTable, options: GrowthOptions) -> tuple[Objective, list[_Task]]:
    """The model's objective, and a task for each of its trees."""
    totals = total_sums(table)
    scaled_totals = totals * table.aggregation.units(totals)
    objective = table.aggregation.objective.for_training(scaled_totals, options)
    if Combination(options.multiclass) is not Combination.ONE_VS_REST:
        return objective, [_Task(replace(table, aggregation=replace(table.aggregation, objective=objective)), totals)]
    classes, weights = as_classes(objective), objective.term(scaled_totals, WEIGHT).tolist()
    tasks = []
    for index, label in enumerate(classes.labels):
        own = against_rest(table, classes.against_rest(index, weights), index)
        tasks.append(_Task(own, total_sums(own), f"class {label} ({index + 1} of {len(classes.labels)}), "))
    return objective, tasks


def as_stored(feature: Feature, is_used: bool) -> Feature:
    """An unused category's levels may be private, and scoring never reads them. An order stays, for a later edit."""
    if is_used or feature.kind is Kind.ORDINAL:
        return feature
    return replace(feature, levels=(), spellings=(), ancestors=(), value_labels=())


def against_rest(table: EncodedTable, objective: Objective, index: int) -> EncodedTable:
    """The same rows with two classes: the one at this position, and all others."""
    is_own = apply(exp.EQ, column(CLASS), index)
    label = table.engine.shapes.code(case([(is_own, literal(0))], literal(1)), 2)
    columns = {**table.aggregation.columns, CLASS: label}
    return replace(table, aggregation=replace(table.aggregation, objective=objective, columns=columns))


def _grow_tree(table: EncodedTable, totals: Ints, options: GrowthOptions, stage: str) -> tuple[Member, RootSurvey]:
    grower = Grower(table, totals, options, parse_first_split(options.first_split, table.dataset), stage)
    tree = grower.grow()
    # Where each level read the source anew, one last scan checks that they all saw the same rows.
    if not table.engine.can_create and recounted(tree, table) != tree:
        raise source_changed()
    return with_counted_curves(within_leaf_limit(tree, options), table), grower.survey
