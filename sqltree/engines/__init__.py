"""Running SQL and owning scratch tables, one module per engine."""
