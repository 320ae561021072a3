"""Graded measures of detections, objects and models. They become facts; the rules decide."""
