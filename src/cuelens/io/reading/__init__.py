"""Files in, a Study out. The only place that knows about formats."""
