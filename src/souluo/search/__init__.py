"""What did the user mean, and what do we show?"""
