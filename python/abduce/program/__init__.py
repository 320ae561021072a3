"""Logic programs: writing facts, rendering rules, and running clingo on them."""
