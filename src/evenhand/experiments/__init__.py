"""The comparison of methods: search on dev, repeat over seeds, and only then score on test."""
