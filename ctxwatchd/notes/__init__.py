"""The recovery note and its companion documents: how they read, are saved, and are handed to the next agent."""
