"""The queries of examples/dashboard/grafana.json, run as Grafana runs them."""

import json
import re
import urllib.parse

from paths import ROOT

DASHBOARD = json.loads((ROOT / "examples" / "dashboard" / "grafana.json").read_text())
DAY = ("2024-05-01T00:00:00Z", "2024-05-02T00:00:00Z")


def interpolate(query, variables, times):
    """The query as Grafana sends it.  Any other use of a variable or macro fails."""
    query = re.sub(
        r"""(['"])\$\{(\w+):percentencode\}\1""",
        lambda match: match[1] + urllib.parse.quote(variables[match[2]], safe="") + match[1],
        query)
    query = query.replace("$__timeFrom()", f"'{times[0]}'").replace("$__timeTo()", f"'{times[1]}'")
    assert "$" not in query
    return query


def open_dashboard(db, times=DAY, **chosen):
    """The labels that each variable offers, and each panel's rows.

    A variable takes its first option, or the one whose label is chosen.
    """
    _, typed, *queried = DASHBOARD["templating"]["list"]
    labels, values = {}, {typed["name"]: typed["query"]}
    for variable in queried:
        name = variable["name"]
        options = {row[0]: row[-1]
                   for row in db.execute(interpolate(variable["query"], values, times))}
        labels[name] = list(options)
        values[name] = options[chosen[name]] if name in chosen else next(iter(options.values()), "")
    return labels, {panel["title"]: db.rows(interpolate(target["rawSql"], values, times))
                    for panel in DASHBOARD["panels"] for target in panel["targets"]}
