"""Public corpora: fetching them, and making clip tables from their own layouts."""

from subtone.clips.corpora.download import get_corpus
from subtone.clips.corpora.index import index_corpus, write_index

__all__ = ["get_corpus", "index_corpus", "write_index"]
