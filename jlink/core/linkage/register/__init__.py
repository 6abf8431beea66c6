"""A linkage that lasts as its tables change. docs/register.md says what users may count on."""
