"""The only code that imports Keras or TensorFlow. Importing this package imports neither."""
