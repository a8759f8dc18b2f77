"""Pure builders: values in, sqlglot expression out."""
