import gzip
from hashlib import sha256

from tiktoken_ext import openai_public

from ninefold.tokens import vocabulary
from tests.support.cli import ROOT


def test_the_vocabulary_is_the_one_that_tiktoken_pins(monkeypatch):
    pinned = []
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda address, expected_hash: pinned.append(expected_hash))
    published = openai_public.cl100k_base()
    assert pinned == [sha256(gzip.decompress(vocabulary.FILE.read_bytes())).hexdigest()] == [vocabulary.PUBLISHED_HASH]
    assert published["pat_str"] == vocabulary.PATTERN
    assert pinned[0] in (ROOT / "NOTICE").read_text(encoding="utf-8")
