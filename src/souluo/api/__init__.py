"""What can a program ask for? Wires the parts together."""
