"""Reruns the experiments of the papers behind the tactics, beside their published results."""
