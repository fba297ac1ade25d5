"""The path under which `stoplog.mask_secrets` was first released."""

from stoplog.detectors.secrets.finder import mask_secrets

__all__ = ["mask_secrets"]
