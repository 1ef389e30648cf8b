"""One module per measure. Each exports `measure`, which yields rows of the table."""
