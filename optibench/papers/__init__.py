"""One module a reproduced paper."""
