"""Tags over HTTP. Start it with: flask --app serve run"""

from flask import Flask, request

from lsmm import load_model
from lsmm.errors import InputError

app = Flask(__name__)
model = load_model("tickets.lsmm")


@app.post("/tag")
def tag():
    rows = request.get_json()
    # Never pass a client's bare string on: it would be read as the path of a file.
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return {"error": "Send a list of objects."}, 400
    try:
        return model.tag(rows, review=True).to_dict("records")
    except InputError as error:
        return {"error": str(error)}, 400
