"""Linkage of tables that stay in parts on a Dask cluster. docs/architecture.md has the plan."""
