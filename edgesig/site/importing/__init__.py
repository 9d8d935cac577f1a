"""The only part of a site that knows about files and typing errors.

It turns what the folder's files say into proposals, and writes the database's changes back into the files.
"""
