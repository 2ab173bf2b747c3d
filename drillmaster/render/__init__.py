"""Results as text, as JSON, as charts and as pages."""
