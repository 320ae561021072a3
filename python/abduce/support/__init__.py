"""What every part needs: errors, files, limits, progress and pools of workers."""
