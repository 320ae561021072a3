"""Auditing engineering records: graded axioms give a verdict, and abduction names the fields."""
