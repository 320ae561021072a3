"""Opening model folders of format 1, and the networks that only those have."""
