"""What a call would do that cannot be had back.

`reading` turns commands into `effects`, with no knowledge of the session. `kinds/system` weighs those against it.
"""
