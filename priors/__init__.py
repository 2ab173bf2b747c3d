"""What is built in about a genre. A prior offers; learned events decide."""
