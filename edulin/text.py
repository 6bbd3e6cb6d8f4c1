"""From texts to a sparse matrix of words."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from itertools import chain, islice, pairwise, repeat
from typing import Any, Self

import numpy as np

from edulin.data.arrays import Array, Matrix, squared_lengths
from edulin.data.inputs import Names
from edulin.data.values import one_of, whole
from edulin.extras import require
from edulin.features.maps import FeatureMap
from edulin.files.reading import PathLike, read_text
from edulin.files.topics import load_topics

__all__ = ["BagOfWords", "load_topics", "tokenize", "top_words"]

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_HAN_RUN, _PIECE = re.compile(f"[{_HAN}]+"), re.compile(f"([{_HAN}]+)|([^\\W{_HAN}]+|\\S)")


def tokenize(text: str) -> list[str]:
    """The words between spaces; or, where Chinese is unsegmented, its characters and their pairs.

    >>> tokenize("我 爱 猫"), tokenize("新款手机")
    (['我', '爱', '猫'], ['新', '款', '手', '机', '新款', '款手', '手机'])
    """
    text = text.lower()
    words = text.split()
    if len(words) > 1 and len(text) <= 5 * len(words) and not text.isascii():
        return words
    runs = _HAN_RUN.findall(text)
    if len(words) > 1 and runs and sum(map(len, runs)) <= min(4 * len(runs), 5 * len(words)):
        return words
    tokens = []
    for run, other in _PIECE.findall(text):
        tokens += [other] if other else [*run, *map("".join, pairwise(run))]
    return tokens


class BagOfWords(FeatureMap):
    """Turns each text into a row with a column for each word of the training texts.

    `stop_words` is a list, or a file with one on each line. A word that the training texts use
    fewer than `min_count` times is dropped. `weighting` is "counts", or "tfidf": counts times
    1 + ln((1 + texts)/(1 + texts with the word)), with each row then scaled to length 1.
    """

    def __init__(
        self,
        *,
        stop_words: Iterable[str] | PathLike | None = None,
        min_count: int = 1,
        weighting: str = "tfidf",
        tokenizer: Callable[[str], Iterable[str]] | None = None,
    ) -> None:
        super().__init__(
            stop_words=stop_words, min_count=min_count, weighting=weighting, tokenizer=tokenizer
        )
        is_path = isinstance(stop_words, str | os.PathLike)
        if hasattr(stop_words, "columns") or (is_path and not os.path.isfile(str(stop_words))):
            raise ValueError("stop_words must be a list of words, or the path of a file of them.")
        if isinstance(stop_words, str | os.PathLike):
            stop_words = read_text(stop_words, None).split()
        if tokenizer is not None and not callable(tokenizer):
            raise ValueError(
                "tokenizer must be a function from a text to its words, such as str.split."
            )
        stops = [] if stop_words is None else [word.strip() for word in stop_words]
        self.stop_words = frozenset(stops if tokenizer else map(str.lower, stops))
        self.min_count = whole("min_count", min_count)
        self.weighting = one_of("weighting", weighting, "tfidf", "counts")
        self.tokenizer = tokenizer or tokenize
        self.words: list[str] = []  # the word of each column, sorted
        self.vocabulary: dict[str, int] = {}  # and the column of each word
        self.idf: Array = np.empty(0)

    def unfitted(self) -> Self:
        return copy(
            self
        )  # fitting replaces all that was learned, and stop words are read only once

    def fit_transform(self, X: Iterable[str], y: object = None, *, names: Names = None) -> Matrix:
        """Learn the words from these texts, and give their matrix."""
        tokens = self._tokens(X)
        uses = Counter(chain.from_iterable(tokens))
        words = [
            w
            for w, n in uses.items()
            if n >= self.min_count and w.strip() and w not in self.stop_words
        ]
        if not words:
            raise ValueError(
                "No word is left. Give more texts, fewer stop_words or a lower min_count."
            )
        self.words = sorted(words)
        self.names = tuple(self.words)
        self.vocabulary = dict(zip(self.words, range(len(words)), strict=True))
        counts = self._counts(tokens)
        self.idf = 1 + np.log((1 + len(tokens)) / (1 + np.bincount(counts.indices)))
        return self._weighted(counts)

    def transform(self, X: Iterable[str]) -> Matrix:
        """The matrix of other texts. Words that the training texts lack are left out."""
        if not self.words:
            raise ValueError("There are no words yet. Call fit on the training texts first.")
        return self._weighted(self._counts(self._tokens(X)))

    def _tokens(self, texts: Any) -> list[list[str]]:
        if isinstance(texts, str) or hasattr(texts, "columns"):
            raise ValueError("Give a list or a single column of texts, such as [text].")
        tokens = []
        for row, text in enumerate(texts):
            if not isinstance(text, str):
                raise ValueError(
                    f"Text {row} is {text!r:.40}, not a string. Drop it or fill it in."
                )
            words = self.tokenizer(text)
            tokens.append(words if isinstance(words, list) else list(words))
        return tokens

    def _counts(self, tokens: list[list[str]]) -> Matrix:
        columns = np.fromiter(
            map(self.vocabulary.get, chain.from_iterable(tokens), repeat(-1)), np.int32
        )
        rows = np.repeat(np.arange(len(tokens), dtype=np.int32), list(map(len, tokens)))
        known = columns >= 0
        entries = np.ones(known.sum()), (rows[known], columns[known])
        return require("scipy.sparse", "text").csr_matrix(entries, (len(tokens), len(self.words)))

    def _weighted(self, X: Matrix) -> Matrix:
        if self.weighting == "tfidf":
            X.data *= self.idf[X.indices]
            X.data /= np.repeat(np.sqrt(squared_lengths(X)), np.diff(X.indptr))
        return X


def top_words(
    model: Any, words: BagOfWords | Sequence[str] | None = None, count: int = 10
) -> dict[Any, list[tuple[str, float]]]:
    """For each class, the words that speak for it most, with their weights in its favour.

    A model that was trained with features=BagOfWords() knows its words.
    """
    given = (
        model.names if words is None else words.words if isinstance(words, BagOfWords) else words
    )
    names = [] if given is None else list(given)
    if model.classes is None or len(names) != model.w.shape[-1]:
        raise ValueError(
            "Give a classifier, and the BagOfWords or the words that it was trained on."
        )
    found = {}
    for label, w in zip(
        model.classes.tolist(), model.w if model.w.ndim == 2 else [-model.w, model.w], strict=True
    ):
        ranked = (j for j in np.argsort(-w, kind="stable") if any(map(str.isalnum, names[j])))
        best = islice(ranked, whole("count", count))
        found[label] = [(names[j], float(w[j])) for j in best if w[j] > 0]
    return found
