"""The health check, the report and the trends: figures first, then their text and their pages."""
