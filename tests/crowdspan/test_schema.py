import json

from django.core.management import call_command


def test_the_schema_is_valid_and_describes_the_contracts_routes(tmp_path):
    path = tmp_path / "schema.json"
    call_command("spectacular", file=path, format="openapi-json", validate=True, fail_on_warn=True)
    schema = json.loads(path.read_text())
    names = [
        "next",
        "answers",
        "agreement",
        "workers",
        "inconsistencies",
        "runs",
        "predict",
        "export",
    ]
    assert schema["paths"].keys() >= {f"/api/v1/projects/{{slug}}/{name}/" for name in names}
    (scheme,) = schema["components"]["securitySchemes"].values()
    assert scheme["scheme"] == "bearer"
