"""One file for each public function: it finds the words, measures, and words the result."""
