"""`ctxwatchd doctor`: `facts` gathers, `judge` finds fault without I/O, and `screen` shows the findings."""
