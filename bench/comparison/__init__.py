"""Cleat beside its peers. bench/compare runs it, and docs/benchmark.md describes it."""
