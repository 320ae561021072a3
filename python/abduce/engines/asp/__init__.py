"""The ASP engine, with the starts and bounds that help clingo's search."""
