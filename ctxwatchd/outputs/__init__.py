"""Effects: project files, status files and notifications."""
