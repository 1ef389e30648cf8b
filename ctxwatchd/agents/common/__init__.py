"""What several agents' formats have in common. Nothing here is any one agent's."""
