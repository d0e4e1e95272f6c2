"""Slow and plainly right: what the engine is compared with."""

import math
import random
import re
from collections import Counter

WORDS = [
    "图书",
    "馆",
    "开放",
    "时间",
    "研究",
    "生命",
    "学生",
    "考试",
    "的",
    "了",
    "北京",
    "大学",
    "7",
    "cat",
    "dog",
    "run",
]


def corpus(seed, size=60):
    chance = random.Random(seed)

    def text(length):
        return "".join(
            f" {word} " if word.isascii() else word + chance.choice(["", "", "", "，"])
            for word in chance.choices(WORDS, k=length)
        )

    return [
        {"id": str(number), "title": text(chance.randrange(3)), "text": text(chance.randrange(1, 25))}
        for number in range(size)
    ]


def holds(record, word):
    return any(
        word in (re.findall("[a-z0-9]+", text) if word.isascii() else text)
        for text in (record["title"], record["text"])
    )


def scores(model, documents, query, stop_words):
    """`documents` maps an id to its words."""
    holding = Counter(word for words in documents.values() for word in set(words))
    everywhere = Counter(word for words in documents.values() for word in words)
    query = [word for word in query if holding[word]]

    def vector(words):
        weights = {word: count * math.log10(len(documents) / holding[word]) for word, count in Counter(words).items()}
        length = math.hypot(*weights.values()) or 1
        return {word: weight / length for word, weight in weights.items()}

    def score(words):
        if model == "tfidf":
            return sum(
                words.count(word) * math.log10(len(documents) / holding[word])
                for word in query
                if word not in stop_words
            )
        if model == "cosine":
            return sum(weight * vector(words).get(word, 0) for word, weight in vector(query).items())
        return sum(
            math.log((words.count(word) + 2000 * everywhere[word] / everywhere.total()) / (len(words) + 2000))
            for word in query
        )

    return {name: score(words) for name, words in documents.items()}
