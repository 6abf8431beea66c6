"""Tools for the tests."""
