"""One interface to the tables and their records, with memory and a Dask cluster behind it."""
