"""The stall score's weights. `training/governor_weights.py` writes this file."""

BIAS = -498
# What each call with a sign adds, among the last 8 and the last 20.
WEIGHTS = {
    "fruitless": (24, 11),
    "words of trouble": (23, 11),
    "mostly known result": (30, 2),
    "repeated call and result": (31, 8),
    "write": (-12, -6),
    "read": (2, -11),
}
