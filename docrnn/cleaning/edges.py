"""Find the short phrases that open or close many texts with no punctuation to set them off."""

from collections import Counter, defaultdict

from docrnn.cleaning.clauses import Clause, edges

_LEAST_SHARE, _FEWEST_TEXTS = 0.015, 10
_OWNED = 0.5  # of the uses of one of its words
_MOST_FIXED = 0.6  # the share of one word among those next to it
_LIKE_A_START = 0.5


def common_edges(parts: list[list[Clause]], whole: set[tuple[int, int]]) -> set[str]:
    """The keys, as `edges` gives them, of what may be greetings and sign-offs.

    Args:
        whole: (text, clause) of the clauses that recur as they are, and need no cutting.
    """
    neighbours: dict[str, list[str]] = defaultdict(list)  # the word on its inner side
    uses, starts = Counter[str](), Counter[str]()
    for text, each in enumerate(parts):
        open_to_cuts = [
            at for at, part in enumerate(each) if part.words and (text, at) not in whole
        ]
        starts.update(each[at].words[0].lower() for at in open_to_cuts[:1])
        for at in open_to_cuts:
            uses.update(each[at].key.split())
            for key, cut, _ in edges(each, at):
                neighbours[key].append(each[at].words[cut - key.startswith("…")].lower())
    least = max(_FEWEST_TEXTS, _LEAST_SHARE * len(parts))
    likely = {}
    for key, beside in neighbours.items():
        if len(beside) >= least:
            words, counts = [w for w in key.strip("…").split() if w not in "*0"], Counter(beside)
            owns_a_word = any(len(beside) >= _OWNED * uses[word] for word in words)
            if owns_a_word and max(counts.values()) <= _MOST_FIXED * len(beside):
                likely[key] = counts
    # After "hi team" a text starts afresh. After "how many" it does not.
    for key in likely:
        starts.pop(key.split()[0].strip("…") if key.endswith("…") else "", None)
    return {
        key
        for key, counts in likely.items()
        if key.startswith("…") or _overlap(counts, starts) >= _LIKE_A_START
    }


def _overlap(a: Counter[str], b: Counter[str]) -> float:
    total_a, total_b = a.total(), b.total() or 1
    return sum(min(count / total_a, b[word] / total_b) for word, count in a.items())
