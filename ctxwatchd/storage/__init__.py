"""Where our own files lie and how they are written. `layout` and `projects` suit the quick commands."""
