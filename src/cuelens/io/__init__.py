"""Files in and files out: reading labs' files, exports, task files and the database."""
