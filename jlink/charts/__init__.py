"""Charts as data, and their static pictures, for the widgets and the report. It imports nothing else of jlink."""
