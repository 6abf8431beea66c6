"""Numbers only: nothing here imports IPython, widgets or plotting."""
