"""Files that usually hold secrets. They are never attached, quoted or sent to a summariser."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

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
    r"(?i)\b(?:cat|tac|head|tail|less|more|bat|sed|awk|grep|rg|nl|jq|yq|cut|sort|echo|printf|tee|diff|show|base64|xxd|od"
    r"|strings|printenv|type|get-content|select-string|open|read_text|readFileSync)\b"
)
_WORD = re.compile(r"""[^\s"'`<>|;&=():,*]+""")
_MATCH_IN_FILE = re.compile(r"(?m)^([^\s:]{1,300}?)(?::|-\d+-).*$")
_DIFF_OF_FILE = re.compile(r"(?m)^(diff --git .* (\S+))(?:\n(?!diff --git |commit ).*)*")


def is_secret(path: str) -> bool:
    return _ends_as_secret(path[-300:])


@lru_cache(maxsize=20_000)
def _ends_as_secret(end: str) -> bool:
    return bool(_SECRET.search(end))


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
    elif tool.act is Act.RUN and _PRINTS_FILES.search(row.text):
        words = pairwise(["", *_WORD.findall(row.text)])
        # A plain word such as "credentials" is likelier to be prose, as in a commit message.
        named = [word for before, word in words if not word.isalpha() or _PRINTS_FILES.fullmatch(before)]
    if secret := next(filter(is_secret, named), ""):
        changes = [replace(change, old="", new="") if is_secret(change.path) else change for change in tool.changes]
        subject = f"a command on {secret}" if tool.act is Act.RUN else row.text
        blocks = [{**row.blocks[0], "input": {"subject": subject}}]
        return with_text(replace(row, text=subject, blocks=blocks, tool=replace(tool, changes=changes)), WITHHELD)
    output = tool.output
    if tool.act is Act.SEARCH or (tool.act is Act.RUN and ("grep" in row.text or "rg " in row.text)):
        output = _MATCH_IN_FILE.sub(lambda hit: f"{hit[1]}: {WITHHELD}" if is_secret(hit[1]) else hit[0], output)
    if "diff --git " in output:
        output = _DIFF_OF_FILE.sub(lambda hit: f"{hit[1]}\n{WITHHELD}" if is_secret(hit[2]) else hit[0], output)
    return row if output == tool.output else with_text(row, output)
