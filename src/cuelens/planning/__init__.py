"""Simulation studies: recovery, power and reproducing the papers."""
