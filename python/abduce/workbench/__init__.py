"""The knowledge engineer's tools: checking rule files, explaining a run, and comparing runs."""
