"""Where our own files lie and how they are written. `shared` and `projects` suit the quick commands."""
