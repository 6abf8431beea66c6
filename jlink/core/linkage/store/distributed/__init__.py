"""Tables and records that lie on a Dask cluster. Only this package and blocking/distributed.py need Dask."""
