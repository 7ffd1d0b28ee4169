"""Markdown, HTML, SSML and EPUB: source → a tree → blocks of text → the front end's words."""

from fastspeech_spe.documents.blocks import Cast
from fastspeech_spe.documents.document import Document, Source, read_chunks

__all__ = ["Cast", "Document", "Source", "read_chunks"]
