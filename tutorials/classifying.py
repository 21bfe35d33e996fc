# %% [markdown]
# # Classifying documents
# Which Wikipedia article is a paragraph from? We label only ten paragraphs of each article, one of
# them wrongly, and let `DocRNNClassifier` learn from the rest too. The articles come with gensim.

# %%
import bz2
import tempfile
from collections import Counter
from pathlib import Path

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.test.utils import datapath
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split

from docrnn import DocRNNClassifier

ARTICLES = {"Anarchism", "Autism", "Alabama", "Achilles", "Aristotle", "Apollo 11"}
DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"

texts, truth = [], []
with bz2.open(datapath(DUMP)) as file:
    for title, markup, _ in extract_pages(file):
        if title in ARTICLES:
            paragraphs = [p for p in filter_wiki(markup).splitlines() if len(p.split()) >= 30]
            texts += paragraphs
            truth += [title] * len(paragraphs)

train_texts, test_texts, train_labels, test_labels = train_test_split(
    texts, truth, stratify=truth, random_state=0
)

labels, seen = [], Counter()
for label in train_labels:
    seen[label] += 1
    labels.append(label if seen[label] <= 10 else None)  # None: unlabelled
slip = labels.index("Apollo 11")
labels[slip] = "Autism"

# %% [markdown]
# ## Find the wrong label
# Each label is judged by a classifier that was not shown it.

# %%
classifier = DocRNNClassifier().fit(train_texts, labels)
suspects = classifier.suspects(3)
for position, label, suggested, confidence in suspects:
    print(f"{label} -> {suggested} ({confidence:.2f}): {train_texts[position][:60]}")

# %% [markdown]
# ## Correct it, and test
# `report` needs no test set: its figures are cross-validated.

# %%
labels[suspects[0].position] = suspects[0].suggested
classifier.fit(train_texts, labels)
print(f"Expected F1: {classifier.report()['f1']:.2f}")

print(classification_report(test_labels, classifier.predict(test_texts)))

# %% [markdown]
# ## Route what is sure, and leave the rest to a person
# `predict` always picks a class. `route` gives a reason instead of a label when a text is unlike
# the labelled ones, or when the confidence is too low. Loading and routing need no TensorFlow.

# %%
with tempfile.TemporaryDirectory() as folder:
    classifier.save(Path(folder, "articles.h5"))
    classifier = DocRNNClassifier.load(Path(folder, "articles.h5"))

routes = classifier.route(test_texts, min_confidence=0.9)
right = [r.label == answer for r, answer in zip(routes, test_labels, strict=True) if not r.reason]
print(f"{len(right)} of {len(routes)} were routed, and {sum(right)} of those are right.")

(recipe,) = classifier.route(
    ["Whisk the eggs with the sugar, add the flour, and bake for an hour."]
)
print(recipe)

# %% [markdown]
# ## Several labels for a text
# Give a list for each text, and you get lists back. An empty list means that no label applies.

# %%
TAGS = {
    "Achilles": ["Greece", "myth"],
    "Aristotle": ["Greece", "philosophy"],
    "Anarchism": ["philosophy"],
    "Alabama": ["USA"],
    "Apollo 11": ["USA", "space"],
}
tagger = DocRNNClassifier().fit(train_texts, [TAGS.get(label, []) for label in train_labels])
tags = tagger.predict(["Armstrong and Aldrin landed the lunar module on the Moon for NASA."])
print(tags, f"Expected micro F1: {tagger.report()['micro_f1']:.2f}")

# %% [markdown]
# With so few labels a teacher helps: try
# `DocRNNClassifier(pretrained="sentence-transformers/all-MiniLM-L6-v2")`. The commands
# `docrnn learn`, `classify` and `review` do all this for a CSV file or a folder.
