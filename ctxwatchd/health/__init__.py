"""`check`, `report` and `trends`, and the reports that outlive their transcripts."""
