"""What a command line does, and what its output says. Pure: it knows no session."""
