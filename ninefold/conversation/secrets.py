"""Files that usually hold secrets. They are never attached, quoted or sent to a summariser."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import Act, Row

WITHHELD = "[withheld: this file usually holds secrets]"
_SECRET = re.compile(
    r"""(?ix) (?: ^ | [/\\] ) (?:
        \.env (?! \.(?:example|sample|template|dist)$ ) (?: [._-][\w.-]+ )? | [\w.-]+ (?<!process) (?<!meta) \.env
      | \.envrc | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.git-credentials | \.htpasswd
      | id_(?:rsa|dsa|ecdsa|ed25519)\w* | kubeconfig | auth\.json | service[-_]?account[\w.-]*\.json
      | [\w.-]+ \.(?:pem|key|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate)
      | [\w.-]* (?:credentials?|secrets?) [\w.-]* \.(?:json|ya?ml|toml|ini|txt|xml|csv|cfg|conf|properties|enc)
      | \.credentials | \.secrets? | credentials | \.(?:ssh|aws|gnupg|kube|docker) [/\\] .+
    ) $"""
)
_PRINTS_FILES = re.compile(
    r"\b(?:cat|head|tail|less|more|bat|sed|awk|grep|rg|nl|jq|yq|cut|echo|printf|tee|diff|base64)\b"
)
_WORD = re.compile(r"""[^\s"'`<>|;&=()]+""")
_MATCH_IN_FILE = re.compile(r"(?m)^([^\s:]{1,300}?)(?::|-\d+-).*$")
_HINT = re.compile(r"(?i)env|secret|credential|\.pem|\.key|id_|rc\b|\.tf|auth\.json|pgpass|\.ssh|\.aws|kube")


def is_secret(path: str) -> bool:
    return bool(_SECRET.search(path[-300:]))


def without_secrets(rows: Iterable[Row]) -> list[Row]:
    """The rows, with the contents of such files taken out. That they were read or edited still shows."""
    return [_withheld(row) for row in rows]


def _withheld(row: Row) -> Row:
    tool = row.tool
    if tool is None:
        # A note about a file is labelled with its path.
        return with_text(row, WITHHELD) if not row.said and is_secret(row.label) else row
    named = tool.paths
    if tool.act is Act.SEARCH:
        named = row.input.split("\n")
    elif tool.act is Act.RUN and _HINT.search(row.text) and _PRINTS_FILES.search(row.text):
        named = _WORD.findall(row.text)
    if secret := next(filter(is_secret, named), ""):
        changes = [replace(change, old="", new="") if is_secret(change.path) else change for change in tool.changes]
        subject = f"a command on {secret}" if tool.act is Act.RUN else row.text
        blocks = [{**row.blocks[0], "input": {"subject": subject}}]
        return with_text(replace(row, text=subject, blocks=blocks, tool=replace(tool, changes=changes)), WITHHELD)
    if tool.act is Act.SEARCH or (tool.act is Act.RUN and ("grep" in row.text or "rg " in row.text)):
        output = _MATCH_IN_FILE.sub(lambda hit: f"{hit[1]}: {WITHHELD}" if is_secret(hit[1]) else hit[0], tool.output)
        return row if output == tool.output else with_text(row, output)
    return row
