"""One model of a fight. Its form is the prior; its numbers and choices are learned from frames."""
