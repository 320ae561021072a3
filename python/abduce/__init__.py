"""Fuse imperfect detectors and audit engineering records with rules and abduction."""
