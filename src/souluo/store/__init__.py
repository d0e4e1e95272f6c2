"""What have we fetched, and what do we know of each URL?"""
