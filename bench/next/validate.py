"""Check Attack Flow bundles against the publisher's JSON schema, offline.

usage: validate.py SCHEMA BUNDLE...

The STIX schemas that it refers to are taken from the stix2-validator package.
"""

import json
import sys
from pathlib import Path
from typing import Any

import stix2validator
from jsonschema import Draft202012Validator
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012


def retrieve(address: str) -> Resource[Any]:
    folder = Path(stix2validator.__file__).parent / "schemas-2.1" / "schemas"
    return DRAFT202012.create_resource(json.loads((folder / address.rsplit("/schemas/", 1)[1]).read_text()))


def main(schema: str, *bundles: str) -> None:
    registry = Registry[Any](retrieve=retrieve)  # type: ignore[call-arg]
    validator = Draft202012Validator(json.loads(Path(schema).read_text()), registry=registry)
    checked = 0
    for bundle in bundles:
        for item in json.loads(Path(bundle).read_text())["objects"]:
            if item["type"].startswith("attack-"):
                validator.validate(item)
                checked += 1
    print(checked, "objects are valid")


if __name__ == "__main__":
    main(*sys.argv[1:])
