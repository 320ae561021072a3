"""Learning from labelled detections. Only this package needs scikit-learn."""
