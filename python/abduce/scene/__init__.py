"""Detections and truth as arrays, and several models' predictions under one numbering."""
