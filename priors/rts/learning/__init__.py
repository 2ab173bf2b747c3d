"""What the prior offers the learner."""
