"""How does a capture become searchable?"""
