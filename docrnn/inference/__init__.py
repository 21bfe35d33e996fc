"""Stage two, in NumPy: from a text to its vector; scoring, generating and explaining."""
