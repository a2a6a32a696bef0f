"""The mood itself: pure functions that are handed their time and their random numbers."""
