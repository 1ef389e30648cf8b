"""All that is particular to an agent: where its files live, and how its records become events."""
