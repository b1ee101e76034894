"""The mathematics, on arrays of unit vectors. Nothing here words a result."""
