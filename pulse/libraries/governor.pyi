from governor import Budget, Decision, FailureType, Observation, Run, Signals, lines, wording

__all__ = ["Budget", "Decision", "FailureType", "Observation", "Run", "Signals", "lines", "wording"]
