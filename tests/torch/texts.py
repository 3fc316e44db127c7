"""texts.py COUNT TEXTS VECTORS: writes texts of 3 to 250 words, and their vectors as found without bf-map."""

import random
import sys
from pathlib import Path

import numpy
from sentence_transformers import SentenceTransformer

count, texts_path, vectors_path = int(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3])
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
words = sorted(word for word in model.tokenizer.get_vocab() if word.isascii() and word.isalpha())
seeded = random.Random(6)


def length_of(number):
    """Most are short, and the long ones come in one stretch, as when a data set joins several sources."""
    heavy = count * 0.4 <= number < count * 0.42
    return seeded.randint(20, 250) if heavy else seeded.randint(3, 8)


texts = [" ".join(seeded.choices(words, k=length_of(number))) for number in range(count)]
texts_path.write_text("".join(f"{text}\n" for text in texts))
numpy.savetxt(vectors_path, model.encode(texts, batch_size=16))
