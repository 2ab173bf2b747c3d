"""microRTS, the real Java engine, through JPype."""
