"""Rule files as text and as syntax: reading, analysing and rendering them."""
