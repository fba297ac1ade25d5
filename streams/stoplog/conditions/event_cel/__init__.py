"""CEL as the `expression` kind runs it, over the one variable `event`."""
