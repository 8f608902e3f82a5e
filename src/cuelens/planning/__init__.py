"""Planning a study: simulation, trial lists, power and recovery."""
