"""A layer with dynamics: it sums a step's weights, and then updates each neuron once."""
