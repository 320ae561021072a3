"""Measuring the auditor on corrupted records, beside simpler methods."""
