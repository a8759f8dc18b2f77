"""How each engine spells what sqlglot alone would get wrong. How it runs SQL is in sqltree/engines."""
