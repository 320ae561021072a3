"""Fusion: learn rules from labelled detections, and fuse a novel scene by them."""
