"""Fail if a dependency cannot be used under a permissive licence."""

import json
import re
import subprocess
import sys

# MPL-2.0 and CDLA bind changes to their own files only.
ALLOWED = {
    *("MIT", "MIT-0", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Zlib", "BSL-1.0"),
    *("CC0-1.0", "Unicode-3.0", "MPL-2.0", "CDLA-Permissive-2.0"),
}


def is_allowed(expression: str) -> bool:
    """Each part joined by AND needs one allowed choice."""
    return all(ALLOWED & set(re.findall(r"[\w.-]+", it)) for it in expression.split(" AND "))


def main() -> None:
    metadata = subprocess.check_output(["cargo", "metadata", "--locked", "--format-version=1"])
    packages = json.loads(metadata)["packages"]
    refused = [
        f"{it['name']}: {it['license']}" for it in packages if not is_allowed(it["license"] or "")
    ]
    if refused:
        sys.exit("\n".join(refused))


if __name__ == "__main__":
    main()
