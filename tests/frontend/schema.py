"""Validates graph files against the JSON Schema: schema.py SCHEMA FILE..., where a .md holds several."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(Path(sys.argv[1]).read_text())
jsonschema.Draft7Validator.check_schema(schema)
for path in map(Path, sys.argv[2:]):
    text = path.read_text()
    for graph in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL) if path.suffix == ".md" else [text]:
        jsonschema.validate(yaml.safe_load(graph), schema)
        print("valid", path.name)
