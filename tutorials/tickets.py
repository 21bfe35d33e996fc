# %% [markdown]
# # From support tickets to answers
# Search tickets, find their copies and themes, and erase one. These tickets are generated; yours
# might come from `pandas.read_csv`.

# %%
import random
import tempfile
from pathlib import Path

from docrnn import DocRNN, Index, TaggedDocument, analysis, tokenize

PHRASES = {
    "billing": "I was charged twice|please refund the payment|the invoice is wrong|my card was "
    "billed again|a fee appeared on my statement|I want my money back|the price went up",
    "delivery": "the parcel is late|the courier never came|tracking shows no movement|the box "
    "arrived crushed|it went to another address|shipping takes weeks|the package is lost",
    "account": "I cannot log in|the password reset fails|my profile is locked|the code never "
    "reaches my phone|the app signs me out|my username is rejected|the login page hangs",
}
rng = random.Random(0)
queues = [rng.choice(list(PHRASES)) for _ in range(300)]
texts = [
    f"Order A-{1000 + n}: {', '.join(rng.sample(PHRASES[queue].split('|'), 4))}."
    for n, queue in enumerate(queues)
]
ids = [f"t-{n}" for n in range(300)]

# %% [markdown]
# Train a model, and put it in an index with the tickets. The index is one file.

# %%
model = DocRNN([TaggedDocument(tokenize(text), [n]) for n, text in enumerate(texts)])
folder = tempfile.TemporaryDirectory()
index = Index.create(Path(folder.name, "tickets.db"), model)
index.add(ids, texts, [{"queue": queue} for queue in queues])

# %% [markdown]
# A typo is repaired, a rare code comes first, and `where` filters on the metadata.

# %%
by_code = index.search("what happened to A-1042?", topn=1)
by_typo = index.search("refnud", topn=3, where={"queue": "billing"})
for hit in by_code + by_typo:
    print(f"{hit.id:6} {hit.score:.2f}  {hit.text}")

# %% [markdown]
# New tickets need no training. One of these repeats an earlier ticket, and one is like no other.

# %%
index.add(["again", "odd"], [f"Hello,\n{texts[7]}\nThanks!", "Do you sell llama wool?"])

copies = [[ticket.id for ticket in group] for group in analysis.duplicates(index)]
strangest = analysis.outliers(index, 1)[0]
print("Copies:", copies, "\nStrangest:", strangest.text)

themes = analysis.themes(index, 3)
for theme in themes:
    print(f"{theme.size} tickets: {', '.join(theme.words)}")

# %% [markdown]
# `remove` erases a ticket from the file. The model may still know its words, until `rebuild` gets
# one that never saw them.

# %%
index.remove(["t-42"])
print(len(index), "tickets remain")
index.close()
folder.cleanup()
