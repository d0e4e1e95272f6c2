"""Which URL is next, and what came back?"""
