"""From one image's bytes to its vectors, regions and thumbnail."""
