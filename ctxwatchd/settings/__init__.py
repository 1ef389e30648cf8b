"""The settings as plain frozen records. Only `validate` imports pydantic."""
