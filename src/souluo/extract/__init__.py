"""What do these bytes say, and what do they link to?"""
