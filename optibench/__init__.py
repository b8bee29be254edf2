"""Fast, fair and repeatable comparison of metaheuristics."""

__version__ = "0.1.0"
