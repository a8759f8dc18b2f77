"""Trees and results as text, figures and pages."""
