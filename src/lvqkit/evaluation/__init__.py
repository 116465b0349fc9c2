"""Scores, intervals and comparators: functions of held-out predictions."""
