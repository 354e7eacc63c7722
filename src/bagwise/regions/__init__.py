"""From pixels or tokens to masks and boxes."""
