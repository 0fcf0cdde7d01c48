"""Where the project keeps the files that tests read."""

from throwaway import ROOT

EXAMPLES = ROOT / "examples"
FIXTURES = ROOT / "test" / "fixtures"
