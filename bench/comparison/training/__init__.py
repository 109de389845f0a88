"""Training steps. A network is written once, against a kit that each runtime's module provides."""
