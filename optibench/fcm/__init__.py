"""Fuzzy cognitive map estimators."""
