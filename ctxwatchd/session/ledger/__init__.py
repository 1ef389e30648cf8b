"""What a successor needs in order to carry on."""
