"""The learners, and the strategies that choose their questions."""
