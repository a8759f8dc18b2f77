"""One expression that tells, for each training row, which of some nodes it is in."""

from collections.abc import Callable, Sequence

from sqltree.model.branches import Branch
from sqltree.sql.conditions import path_condition
from sqltree.sql.expressions import Expr, case, literal

Path = tuple[Branch, ...]


def slot_of(paths: Sequence[Path], condition: Callable[[Branch], Expr], most_nesting: int) -> Expr:
    """The position of the path that a row follows to its end, or NULL. No path may be the start of another.

    Nested CASE costs a row only its own path. Below the deepest nesting allowed, the paths are tried in turn.
    """

    def choose(slots: list[int], start: int, nesting: int) -> Expr:
        if len(slots) == 1 and len(paths[slots[0]]) == start:
            return literal(slots[0])
        groups: dict[int, list[int]] = {}
        for slot in slots:
            groups.setdefault(id(paths[slot][start]) if nesting < most_nesting else slot, []).append(slot)
        whens = []
        for group in groups.values():
            first, stop = paths[group[0]], start + 1
            while stop < len(first) and all(paths[slot][stop] is first[stop] for slot in group):
                stop += 1
            whens.append((path_condition(first[start:stop], condition), choose(group, stop, nesting + 1)))
        return case(whens)

    return choose(list(range(len(paths))), 0, 1)
