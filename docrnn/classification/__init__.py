"""Labels from texts: n-grams, document vectors and a recurrent network, blended."""
