"""The compiled inner loops, and the means to vectorise and cache them."""
