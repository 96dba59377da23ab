"""`run` gives a Python script the packages that it declares, through the real uv."""

import shutil
import sys
import zipfile
from pathlib import Path

SCRIPT = '''#!/usr/bin/env python3
"""Greets."""
# /// script
# dependencies = [
#   "greeting",
# ]
# ///
import sys, greeting
print(greeting.WORD, sys.argv[1:])
'''


def write_wheel(folder):
    with zipfile.ZipFile(folder / "greeting-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("greeting.py", "WORD = 'bonjour'")
        metadata = "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n"
        wheel.writestr("greeting-1.dist-info/METADATA", metadata)
        tags = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        wheel.writestr("greeting-1.dist-info/WHEEL", tags)
        wheel.writestr("greeting-1.dist-info/RECORD", "")


def test_inline_dependencies_are_installed_or_else_explained(machine):
    machine.skill(".agents/skills/hello")
    machine.write(".agents/skills/hello/scripts/greet.py", SCRIPT.replace("\n", "\r\n"))
    tools = machine.path("../tools/uv").parent
    (tools / "python3").symlink_to(Path(sys.executable).resolve())
    machine.env["PATH"] = f"{machine.env['PATH'].split(':')[0]}:{tools}"
    command = ["run", "hello", "scripts/greet.py", "--quiet"]
    assert "with `uv` or `pipx` installed" in machine.said(*command, codes=(1,))

    shutil.copy(Path(sys.executable).with_name("uv"), tools)
    write_wheel(tools)
    machine.env |= {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(tools)}
    assert machine.said(*command) == "bonjour ['--quiet']\n"
