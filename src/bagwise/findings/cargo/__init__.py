"""Findings about cargo: amounts, goods that no manifest explains, and the list of consignments."""
