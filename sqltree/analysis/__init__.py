"""The analyst's questions: splits, cut-offs, cohorts and validation."""
