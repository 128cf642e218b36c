"""A binary convolution: a window in registers, matched with one-bit kernels."""
