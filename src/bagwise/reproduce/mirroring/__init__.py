"""The experiments of Boyd and Griffin, "Labelling Images without Classifiers"."""
