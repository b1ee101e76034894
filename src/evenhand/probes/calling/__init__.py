"""One way to put questions to any model, wherever it lives."""
