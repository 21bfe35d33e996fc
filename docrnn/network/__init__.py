"""The networks' named arrays, and their equations in NumPy."""
