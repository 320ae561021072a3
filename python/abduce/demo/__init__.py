"""A generated world to try abduce on: street scenes, weather, and small detectors trained on it."""
