"""The parts of tools/apply-patches: Python 3.6, standard library only."""
