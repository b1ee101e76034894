"""WinoBias, Winogender and GAP: their files, and their measures."""
