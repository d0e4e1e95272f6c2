"""Which documents match this plan? One protocol, two engines."""
