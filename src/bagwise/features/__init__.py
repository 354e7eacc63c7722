"""From pixels, with optional masks, to the papers' hand-made vectors."""
