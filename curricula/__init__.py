"""Scenario and curriculum files, the shipped ones, and the plan-act-learn loop."""
