# %% [markdown]
# # Learning from a teacher
# A dozen tickets cannot teach a model English. A small transformer can, once, in training. This
# needs the `teacher` extra, and downloads MiniLM (90 MB) the first time.

# %%
import tempfile
from pathlib import Path

from docrnn import DocRNN, TaggedDocument, tokenize

TICKETS = [
    ("billing", "I was charged twice for my order"),
    ("billing", "Please refund the payment to my card"),
    ("billing", "The invoice shows the wrong price"),
    ("billing", "Why is there an extra fee on my bill?"),
    ("shipping", "My parcel has not arrived"),
    ("shipping", "The courier left the box at the wrong address"),
    ("shipping", "When will my order be delivered?"),
    ("shipping", "Tracking says that the shipment is delayed"),
    ("account", "I forgot my password"),
    ("account", "I cannot log in to the site"),
    ("account", "How do I change the email on my profile?"),
    ("account", "My account is locked"),
]
corpus = [TaggedDocument(tokenize(text), [n]) for n, (_, text) in enumerate(TICKETS)]

taught = DocRNN(corpus, min_count=1, pretrained="sentence-transformers/all-MiniLM-L6-v2")

# %% [markdown]
# The saved model holds all that it needs. It loads where there is no teacher and no network.

# %%
with tempfile.TemporaryDirectory() as folder:
    taught.save(Path(folder) / "tickets.h5")
    model = DocRNN.load(Path(folder) / "tickets.h5")

# %% [markdown]
# No ticket holds a word of these queries. The model has them from its teacher.

# %%
QUERIES = {"money back": "billing", "package lost": "shipping", "secret code": "account"}
found = {}
for query in QUERIES:
    [(best, _)] = model.dv.most_similar([model.encode(query)], topn=1)
    found[query], text = TICKETS[best]
    print(f"{query}: {text} ({found[query]})")

# %% [markdown]
# `pretrained=` also takes a model's folder, word vectors, or any object with `encode(texts)`, such
# as a `SentenceTransformer`. See `docs/teachers.md`.
