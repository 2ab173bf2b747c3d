"""Planning frame by frame against a rival that plays too, where a long plan would not last."""
