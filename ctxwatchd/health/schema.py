"""The JSON schema of a report, from its types. To renew the published file, from this folder:

python -m ctxwatchd.health.schema > report.schema.json
"""

import json

import msgspec

from ctxwatchd.health.model import Report


def report_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "ctxwatchd health report"}
    return json.dumps(schema | msgspec.json.schema(Report), indent=2) + "\n"


if __name__ == "__main__":
    print(report_schema(), end="")
