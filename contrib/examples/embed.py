"""Prints a vector for each line of standard input. It embeds them all at once: bf-map chooses how many.

bf-map --budget 8G --state run.json --output vectors.txt -- python embed.py < texts.txt
"""

import argparse
import sys

from sentence_transformers import SentenceTransformer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name or a folder"
    )
    parser.add_argument("--device", help="such as cpu or cuda; by default the best there is")
    arguments = parser.parse_args()

    # Bytes split at newlines alone, as bf-map's items do, and one bad byte does not stop the job.
    texts = [line.decode(errors="replace").strip() for line in sys.stdin.buffer]
    model = SentenceTransformer(arguments.model, device=arguments.device)
    for vector in model.encode(texts, batch_size=max(len(texts), 1), show_progress_bar=False):
        print(" ".join(f"{number:.6f}" for number in vector))


if __name__ == "__main__":
    main()
