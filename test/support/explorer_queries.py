"""Each of the explorer's queries, and arguments for the shop of explored.py."""

from explored import TRACE, minute
from paths import ROOT

FILES = ROOT / "src/pgprofile/serve/explorer/queries"
QUERIES = sorted(path.stem for path in FILES.glob("*.sql"))

COMMON = {
    "service": "shop", "kind": "cpu", "metric": "wall", "tags": "{}", "step": "10 min",
    "from": minute(0).isoformat(), "to": minute(60).isoformat(), "scale": "duration", "one_in": 1,
    "trace": TRACE, "name": "validate", "endpoint": "POST /pay", "pattern": "."}

# Together they reach each file of parts/.
CHOICES = [
    {}, {"period": "hour"}, {"id": 1}, {"id": 9}, {"label": TRACE}, {"id": 1, "label": TRACE},
    {"spans": "true"}, {"spans": "true", "id": 1}, {"spans": "true", "sample": 5},
    {"ignore": "sign", "aliases": "x", "focus1": "main"}, {"focus1": "main", "shares": "true"},
    {"except": '{"host": "web1"}', "except_during": "(,)"}, {"line": 1}, {"scale": "profiles"},
    {"labels": "{}", "except": "{}", "except_during": "(,)", "except_labels": '{"a": "b"}'},
    {"labels": "{}", "id": 1}, {"split": "host", "series": '["web1"]', "name": None},
    {"mean": 1}, {"by_day": 1, "from": minute(-720).isoformat()},
    {"offsets": "[0,100000000)", "id": 1}]
