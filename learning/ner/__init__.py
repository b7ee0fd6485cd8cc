"""Named entity taggers that learn from noisy labels. Torch and numpy only: no Django.

`options` and `plan` import no torch, so a web process can refuse a run before it is queued.
"""
