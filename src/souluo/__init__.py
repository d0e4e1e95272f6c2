"""Souluo: turn web sites and files into a search engine."""
