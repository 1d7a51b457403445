"""From typed rows and a list of steps to the matrices that models read."""
