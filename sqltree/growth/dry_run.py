"""An upper bound on the scans of the source that a fit will cost, from its number of columns alone."""

import math
from dataclasses import dataclass

from sqltree.counting.distributions import MOST_SCANS
from sqltree.data.dataset import Source
from sqltree.growth import look_ahead
from sqltree.growth.refinement import MOST_ROUNDS
from sqltree.growth.scorecard.rounds import MOST_SCORECARD_ROUNDS
from sqltree.messages import printable
from sqltree.options.growth_options import GrowthOptions

_FEWEST_COLUMNS_PER_STATEMENT = 32
_PASSES_BEFORE_GROWING = 20 + 2 * MOST_SCANS
"""Reading the columns, choosing bins and encoding. Typed columns usually need five or six of these."""
_PASSES_PER_LEVEL = 4 + 2 * MOST_ROUNDS
"""One for each type of column, and those that refine bins. Usually there is one."""
_PASSES_PER_ROUND = 10
"""Of a scorecard: the baseline hazard, the scale and totals of the gradients, and one for each type of column."""
_SCANS_WITH_A_SAMPLE = 3
_PASSES_FOR_A_SAMPLE = 8
"""Where nothing can be stored: finding the strata, checking the draw, and reading each kind of count of all rows."""


@dataclass(frozen=True)
class ScanBound:
    """A scan is one statement that reads the source; under --sample, one pass over all the columns of a file."""

    source: str
    most: int
    reads_each_level: bool
    is_sampled: bool = False
    is_scorecard: bool = False
    is_columnar: bool = False

    def __str__(self) -> str:
        remark = "Typed columns usually need five or six. Every level is then counted on a temporary table."
        if self.is_sampled:
            remark = "They read the target and the categories, draw the sample, and count all rows in the tree's nodes."
            if self.is_columnar:
                remark = "They draw the sample, count the missing values, and count all rows in the tree's nodes."
                remark += "\nThe target and the categories are also read on their own."
            remark += "\nA source with no more rows than the sample is fitted whole, which usually takes five or six."
        if self.reads_each_level and self.is_scorecard:
            remark = (
                "Nothing can be created here, so each round reads the source again, usually four to eight times.\n"
                "Most scorecards take about six rounds. Counts that do not fit in memory take more scans."
            )
        elif self.reads_each_level:
            remark = (
                "Nothing can be created here, so each level of each tree reads the source again, usually once.\n"
                "A lower --max-depth costs less. Counts that do not fit in memory take more scans."
            )
        return f"A fit will cost at most {self.most:,} scans of {printable(self.source)}.\n{remark}"


def scan_bound(source: Source, options: GrowthOptions) -> ScanBound:
    """For one tree, or a scorecard."""
    reads_each_level = not source.engine.can_create
    if options.sample is not None and not reads_each_level:
        return ScanBound(source.label, _SCANS_WITH_A_SAMPLE, False, is_sampled=True, is_columnar=source.is_columnar)
    if options.is_scorecard and reads_each_level:
        return ScanBound(source.label, _scorecard_scans(len(source.columns)), reads_each_level, is_scorecard=True)
    levels = options.max_depth + 1 if reads_each_level else 0
    statements_per_pass = math.ceil(len(source.columns) / _FEWEST_COLUMNS_PER_STATEMENT)
    passes = _PASSES_BEFORE_GROWING + levels * _PASSES_PER_LEVEL + (_PASSES_FOR_A_SAMPLE if options.sample else 0)
    pair_scans = look_ahead.MOST_STATEMENTS if reads_each_level and options.looks_ahead else 0
    return ScanBound(source.label, passes * statements_per_pass + pair_scans, reads_each_level)


def _scorecard_scans(columns: int) -> int:
    """Two more rounds stand for the first counts and the last. Each feature's own figures may take two scans."""
    statements_per_pass, rounds = math.ceil(columns / _FEWEST_COLUMNS_PER_STATEMENT), MOST_SCORECARD_ROUNDS + 2
    passes = _PASSES_BEFORE_GROWING + _PASSES_FOR_A_SAMPLE + rounds * _PASSES_PER_ROUND
    pair_scans = math.ceil(math.comb(columns, 2) / _FEWEST_COLUMNS_PER_STATEMENT)
    return passes * statements_per_pass + rounds * pair_scans + 2 * columns
