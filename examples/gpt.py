"""A one-block character GPT. It learns made-up words, invents more, and explains a gradient."""

import random

import numpy as np
from common import output_folder

import nn
from autograd import array, explain, relu, softmax, where

LETTERS = ".abcdefghijklmnopqrstuvwxyz"  # A dot begins and ends each word, and pads it.
WIDTH, HEADS, POSITIONS = 16, 4, 16
PADDING = -1


def normalized(x):
    return x * (np.mean(x * x, axis=-1, keepdims=True) + 1e-5) ** -0.5


class GPT(nn.Module):
    def __init__(self, seed=0):
        rng = np.random.default_rng(seed)

        def matrix(n_in, n_out):
            return array(rng.normal(0, 0.5 / n_in**0.5, (n_in, n_out)))

        self.letters = nn.Embedding(len(LETTERS), WIDTH, rng)
        self.places = array(rng.normal(size=(POSITIONS, WIDTH)))
        self.query, self.key, self.value, self.mix = (matrix(WIDTH, WIDTH) for _ in range(4))
        self.up, self.down = matrix(WIDTH, 4 * WIDTH), matrix(4 * WIDTH, WIDTH)
        self.scores = matrix(WIDTH, len(LETTERS))

    def attention(self, x):
        """Each position takes a weighted mean of the values up to it, in each head."""
        matrices = self.query, self.key, self.value
        q, k, v = ((x @ W).reshape(len(x), HEADS, -1).swapaxes(0, 1) for W in matrices)
        q = q * (WIDTH // HEADS) ** -0.5
        return array(
            np.concatenate([softmax(k[h, : t + 1] @ q[h, t]) @ v[h, : t + 1] for h in range(HEADS)])
            for t in range(len(x))
        )

    def features(self, word):
        x = array(self.letters(word)).reshape(-1, WIDTH) + self.places[: len(word)]
        x = x + self.attention(normalized(x)) @ self.mix
        return x + relu(normalized(x) @ self.up) @ self.down

    def __call__(self, word):
        """For each position, a score for every letter that could come next."""
        return self.features(word) @ self.scores


def surprise(scores, targets):
    """The mean cross-entropy of the next letters, without the padding."""
    targets = array(targets)
    losses = map(nn.cross_entropy, scores, where(targets == PADDING, 0, targets))
    return where(targets == PADDING, 0, array(losses)).sum() / (targets != PADDING).sum()


def made_up_words(count, rng):
    """Each has two to four syllables, and keeps to either the front or the back vowels."""
    for _ in range(count):
        vowels = rng.choice(["ei", "aou"])
        syllables = range(rng.randint(2, 4))
        yield "".join(rng.choice("kstnhmr") + rng.choice(vowels) for _ in syllables)


def encoded(words):
    rows = [[LETTERS.index(letter) for letter in f".{word}."] for word in words]
    X = [(row[:-1] + [0] * POSITIONS)[:POSITIONS] for row in rows]
    return X, [(row[1:] + [PADDING] * POSITIONS)[:POSITIONS] for row in rows]


def invented(model, rng):
    word = [0]
    while len(word) == 1 or (word[-1] and len(word) < POSITIONS):
        word += rng.choices(range(len(LETTERS)), softmax(model(word)[-1]).numbers)
    return "".join(LETTERS[i] for i in word).strip(".")


if __name__ == "__main__":
    out = output_folder(__doc__)
    rng, model = random.Random(0), GPT()
    X, y = encoded(made_up_words(2000, rng))
    optimizer = nn.AdamW(model.parameters())
    options = {"epochs": 10, "batch_size": 1, "schedule": nn.cosine_decay(0.003, 10), "seed": 0}
    history = nn.fit(model, X, y, loss=surprise, optimizer=optimizer, **options)
    words = [invented(model, rng) for _ in range(12)]
    print(history, "It invents:", " ".join(words), sep="\n")
    nn.save(model, out / "gpt.json")

    print("\nIf 'a' follows a first 'k', how should the weight w from feature f1 to 'a' move?\n")
    k, a = LETTERS.index("k"), LETTERS.index("a")
    features = array(f.named(f"f{i}") for i, f in enumerate(model.features([0, k])[-1], 1))
    loss = nn.cross_entropy(features @ model.scores, a)
    print(explain(loss, model.scores[0, a].named("w")))
