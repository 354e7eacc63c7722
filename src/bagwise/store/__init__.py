"""All SQL, the migrations, and the memory-mapped arrays."""
