import pytest


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Read text a few bytes at a time, once past the lines that tell its form."""
    from utilmine.reading import sources, text
    from utilmine.reading.formats import csv

    monkeypatch.setattr(sources, "_BLOCK_BYTES", 16)
    monkeypatch.setattr(text, "_SAMPLE_BYTES", 100)
    monkeypatch.setattr(csv, "_CHUNK_BYTES", 1)
