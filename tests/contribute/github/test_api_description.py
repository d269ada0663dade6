import json
import os

import pytest
from fake_github import ROUTES
from test_round import whole_round

DESCRIPTION = os.environ.get("GITHUB_OPENAPI")


@pytest.mark.skipif(not DESCRIPTION, reason="GITHUB_OPENAPI does not name GitHub's api.github.com.json")
def test_what_kiln_sends_and_the_stand_in_answers_is_in_githubs_description(site, github):
    with open(DESCRIPTION) as file:
        api = json.load(file)

    def resolve(node):
        while "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            node = api[section][kind][name]
        return node

    def check(value, schema, where):
        choices = [resolve(one) for one in resolve(schema).get("oneOf", [schema])]
        if isinstance(value, list):
            for item in value:
                check(item, choices[0]["items"], where)
        elif isinstance(value, dict) and "properties" in choices[0]:
            for key, inner in value.items():
                assert key in choices[0]["properties"], f"{where}: {key}"
                check(inner, choices[0]["properties"][key], f"{where}.{key}")
        else:
            assert value in choices[0].get("enum", [value]), where

    github.faults["create_gist"] = ["lost"]
    whole_round(site, github)
    assert {exchange[:2] for exchange in github.exchanges} == set(ROUTES)
    for method, route, body, status, reply in github.exchanges:
        operation = api["paths"][route][method.lower()]
        check(
            reply,
            resolve(operation["responses"][str(status)])["content"]["application/json"]["schema"],
            route,
        )
        if body is not None:
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            assert set(schema.get("required", [])) <= set(body)
            check(body, schema, route)
