"""Prints what a model needs for a request: python context.py FOLDER REQUEST"""

import json
import subprocess
import sys


def skills_for(request: str, folder: str) -> str:
    """The catalog, and the instructions of each skill that fires."""
    done = subprocess.run(
        ["savoir", "context", "--batch", "--skills-dir", folder],
        input=json.dumps({"query": request}),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    )
    context = json.loads(done.stdout)
    return "\n".join([context["catalog"], *(skill["text"] for skill in context["activated"])])


if __name__ == "__main__":
    print(skills_for(sys.argv[2], folder=sys.argv[1]))
