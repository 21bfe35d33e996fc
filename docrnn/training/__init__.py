"""Stage one, on Keras and TensorFlow. Importing this package imports neither."""
