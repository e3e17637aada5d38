"""The shipped explanation methods, a folder each. None imports another."""
