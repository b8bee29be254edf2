"""A table of runs in; statistics, tables, figures and HTML out."""
