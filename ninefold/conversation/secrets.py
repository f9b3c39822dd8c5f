"""Files that usually hold secrets. They are never attached, quoted or sent to a summariser."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import pairwise

from msgspec.structs import replace

from ninefold.conversation.messages import with_text
from ninefold.conversation.rows import Act, Row

WITHHELD = "[withheld: this file usually holds secrets]"
_SECRET = re.compile(
    r"""(?ix) (?: ^ | [/\\] ) (?:
        \.env (?! \.(?:example|sample|template|dist)$ ) (?: [._-][\w.-]+ )? | [\w.-]+ (?<!process) (?<!meta) \.env
      | (?: [\w.-]+ \. )? env \.(?:local|dev|development|test|staging|prod|production)
      | \.envrc | \.flaskenv | \.dev\.vars | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.git-credentials | \.htpasswd
      | \.s3cfg | \.boto | \.my\.cnf | \.dockercfg | \. (?: [\w.-]+ [_-] )? (?:token|api[_-]?key|password)
      | id_(?:rsa|dsa|ecdsa|ed25519)\w* | kubeconfig | auth\.json | service[-_]?account[\w.-]*\.json
      | [\w.-]+ \.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate|secrets?)
      | (?: [\w.-]* (?:credentials?|secrets?) [\w.-]* | (?: [\w.-]+ [._-] )? (?:token|api[_-]?keys?|passwords?) )
        \.(?:json|ya?ml|toml|ini|txt|xml|csv|cfg|conf|properties|enc|db|sqlite3?|pickle)
      | \.?secrets [/\\] [\w-]+ (?: \.(?:json|ya?ml|toml|ini|txt|cfg|conf|properties|enc) )?
      | \.credentials | \.secrets? | credentials | \.(?:ssh|aws|gnupg|kube|docker) (?: [/\\] .* )?
    ) (?: ~ | [._-] (?:bak|backup|old|orig|save|swp|tmp|copy|\d+) ){0,3} $"""
)
_PRINTS_FILES = re.compile(
    r"(?i)\b(?:cat|tac|head|tail|less|more|bat|sed|awk|grep|rg|nl|jq|yq|cut|sort|echo|printf|tee|diff|show|base64|xxd|od"
    r"|strings|printenv|type|get-content|select-string|open|read_text|readFileSync)\b"
)
_WORD = re.compile(r"""[^\s"'`<>|;&=():,*]+""")
_MATCH_IN_FILE = re.compile(r"(?m)^([^\s:]{1,300}?)(?::|-\d+-).*$")
# A shell quotes the line of a file that it cannot run. Some put their own name first.
_COMPLAINT = re.compile(r"(?m)^(?:\S{0,30}sh: (?:line )?\d+: |(?=[^\s:]{1,300}:(?: line |[a-z]+:)?\d))([^\s:]+):.*")
_DIFF_OF_FILE = re.compile(r"(?m)^(diff --git .* (\S+))(?:\n(?!diff --git |commit ).*)*")


def is_secret(path: str) -> bool:
    return _ends_as_secret(path[-300:])


@lru_cache(maxsize=20_000)
def _ends_as_secret(end: str) -> bool:
    return bool(_SECRET.search(end))


def without_secrets(rows: Iterable[Row]) -> list[Row]:
    """The rows, with the contents of such files taken out. That they were read or edited still shows."""
    leads_to_secret = cache(_leads_to_secret)
    return [_withheld(row, leads_to_secret) for row in rows]


def _leads_to_secret(path: str) -> bool:
    """By its own name, or by the one that it is now a link to."""
    local = path.startswith("/") and path[1:2] not in "/\\" and len(path) < 1_000 and path.isprintable()
    return is_secret(path) or (local and is_secret(os.path.realpath(path)))


def _files_in(command: str) -> list[str]:
    # A plain word such as "credentials" is likelier to be prose, as in a commit message.
    words = pairwise(["", *_WORD.findall(command)])
    return [word for before, word in words if not word.isalpha() or _PRINTS_FILES.fullmatch(before)]


def _withheld(row: Row, leads_to_secret: Callable[[str], bool]) -> Row:
    tool = row.tool
    if tool is None:
        for source in row.shows if row.text != row.said else ():
            if any(map(leads_to_secret, _files_in(source) if source.startswith("! ") else [source])):
                return replace(with_text(row, f"{row.said}\n{WITHHELD}".lstrip()), said=row.said)
        return row
    named = tool.paths
    if tool.act is Act.SEARCH:
        named = row.input.split("\n")
    elif tool.act is Act.RUN and _PRINTS_FILES.search(row.text):
        named = _files_in(row.text)
    if secret := next(filter(leads_to_secret, named), ""):
        changes = [replace(one, old="", new="") if leads_to_secret(one.path) else one for one in tool.changes]
        subject = f"a command on {secret}" if tool.act is Act.RUN else row.text
        blocks = [{**row.blocks[0], "input": {"subject": subject}}]
        return with_text(replace(row, text=subject, blocks=blocks, tool=replace(tool, changes=changes)), WITHHELD)
    output = tool.output
    if tool.act in (Act.SEARCH, Act.RUN):
        lines = _MATCH_IN_FILE if tool.act is Act.SEARCH or "grep" in row.text or "rg " in row.text else _COMPLAINT
        output = lines.sub(lambda hit: f"{hit[1]}: {WITHHELD}" if is_secret(hit[1]) else hit[0], output)
    if "diff --git " in output:
        output = _DIFF_OF_FILE.sub(lambda hit: f"{hit[1]}\n{WITHHELD}" if is_secret(hit[2]) else hit[0], output)
    return row if output == tool.output else with_text(row, output)
