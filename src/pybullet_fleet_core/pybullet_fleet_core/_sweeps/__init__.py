"""Sweeps: one scenario over many values and seeds, on Ray."""
