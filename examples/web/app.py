"""Enrols and verifies signatures in a browser, with signature_pad, Flask and SQLite.

    cd examples/web && npm install && flask run

Anyone can enrol a free name here. In your application, the name comes from the user's login.
"""

import os
import sqlite3
from contextlib import closing, contextmanager

from flask import Flask, abort, request, send_file

import edgesig

DATABASE = os.environ.get("DATABASE", "templates.db")  # keep it on an encrypted disk
MAX_FAILURES = 5  # then the person is locked, until you set their failures to 0

os.close(os.open(DATABASE, os.O_CREAT, 0o600))
app = Flask(__name__, static_folder="node_modules/signature_pad/dist", static_url_path="/static")
app.config["MAX_CONTENT_LENGTH"] = 2**21


@contextmanager
def transaction():
    """One at a time, or two requests at once would both slip past the limit and the replay check."""
    with closing(sqlite3.connect(DATABASE, timeout=30)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("CREATE TABLE IF NOT EXISTS people (name TEXT PRIMARY KEY, template BLOB, failures INT)")
        yield db


@app.get("/")
def page():
    return send_file("page.html")


@app.post("/enroll")
def enroll():
    signatures = request.json
    # edgesig would take a string for the path of a file on this server.
    if not isinstance(signatures, list) or not all(isinstance(each, list) for each in signatures):
        abort(400)
    template = edgesig.enroll(signatures)
    with transaction() as db:
        row = (request.args["name"], bytes(template))
        if not db.execute("INSERT OR IGNORE INTO people VALUES (?, ?, 0)", row).rowcount:
            return {"state": "error", "reason": "that name is already enrolled"}, 409
    return {"state": "enrolled", "reason": "; ".join(template.advice)}


@app.post("/verify")
def verify():
    name, signature = request.args["name"], edgesig.read(request.get_data())
    with transaction() as db:
        row = db.execute("SELECT template, failures FROM people WHERE name = ?", [name]).fetchone()
        if row is None or row[1] >= MAX_FAILURES:
            return {"state": "error", "reason": "that name is locked or not enrolled"}, 403
        result = edgesig.verify(edgesig.Template.from_bytes(row[0]), signature, failures=row[1])
        failures = 0 if result else row[1] + (result.state == "no_match")
        db.execute("REPLACE INTO people VALUES (?, ?, ?)", (name, bytes(result.template), failures))
    # A score, or the reason for a refusal, would let a forger practise.
    return {"state": result.state, "reason": result.reason if result.state == "retry" else None}


@app.errorhandler(edgesig.EdgesigError)
def fault(error):
    return {"state": "error", "reason": str(error)}, 422
