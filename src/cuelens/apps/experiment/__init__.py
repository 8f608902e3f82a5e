"""The task in a browser: schedules, a store, a server and a page."""
