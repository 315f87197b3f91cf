"""Durable journals, and the Parquet shards assembled from them."""
