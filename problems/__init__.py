"""Benchmark functions and fuzzy cognitive map objectives."""
