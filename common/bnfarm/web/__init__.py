"""What the viewer and the dashboard share: one guarded application, and the files in static/."""
