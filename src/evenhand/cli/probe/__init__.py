"""evenhand probe"""

import cyclopts

app = cyclopts.App(name="probe")
