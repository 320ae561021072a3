"""Deriving a program's atoms quickly, with equal evidence grounded once."""
