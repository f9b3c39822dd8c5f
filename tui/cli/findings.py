"""How the commands print a finding."""

from ninefold.check.finding import Finding
from tui.cli.output import Span


def finding_json(finding: Finding) -> dict[str, object]:
    return {"kind": finding.kind, "text": finding.text, "message": finding.number or None}


def finding_spans(finding: Finding) -> list[Span]:
    source = f"#{finding.number}" if finding.number else ""
    return [(f"  ! {finding.kind:<13}", "warn"), (f" {source:>5}  ", "muted"), finding.text]
