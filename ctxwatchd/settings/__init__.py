"""The settings: their sections, the model that holds them, and how they are read and shown."""
