"""Tables of tags: CSV, TSV, XLSX, JSON Lines and Parquet."""
