"""Moved to sqltree.model.spellings."""

from sqltree.model.spellings import are_initials, folded, is_word

__all__ = ["are_initials", "folded", "is_word"]
