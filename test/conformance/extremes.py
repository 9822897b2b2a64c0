"""The cases far from zero: their mean, and how close their results must be."""

MEAN = 10_000.0
# Of the largest value. An input there is itself known only to a thousandth.
TOLERANCE = 1e-2
