"""evenhand words"""

import cyclopts

app = cyclopts.App(name="words")
