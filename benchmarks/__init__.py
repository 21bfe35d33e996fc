"""Measure DocRNN against Doc2Vec and classic baselines: ``python -m benchmarks --help``."""
