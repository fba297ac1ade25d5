"""Every kind, by family. `registry` lists them."""
