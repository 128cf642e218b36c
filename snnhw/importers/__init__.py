"""Networks that were trained elsewhere: from a NIR graph to a description and its registers."""
