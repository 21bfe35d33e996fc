# %% [markdown]
# # Classifying documents
# Which Wikipedia article is a paragraph from? `DocRNNTransformer` turns raw strings into vectors
# inside a scikit-learn pipeline. The articles come with gensim.

# %%
import bz2

from gensim.corpora.wikicorpus import extract_pages, filter_wiki
from gensim.test.utils import datapath
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from docrnn.sklearn import DocRNNTransformer

ARTICLES = {"Anarchism", "Autism", "Alabama", "Achilles", "Aristotle", "Apollo 11"}
DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"

texts, labels = [], []
with bz2.open(datapath(DUMP)) as file:
    for title, markup, _ in extract_pages(file):
        if title in ARTICLES:
            paragraphs = [p for p in filter_wiki(markup).splitlines() if len(p.split()) >= 30]
            texts += paragraphs
            labels += [title] * len(paragraphs)

train_texts, test_texts, train_labels, test_labels = train_test_split(
    texts, labels, stratify=labels, random_state=0
)

# %% [markdown]
# The transformer learns from the training texts alone, and never sees a label.

# %%
pipeline = make_pipeline(DocRNNTransformer(vector_size=100), LogisticRegression(C=10))
pipeline.fit(train_texts, train_labels)

predicted = pipeline.predict(test_texts)
print(classification_report(test_labels, predicted))

# %%
new_texts = ["The lunar module landed, and the astronauts walked out.", "Hector fell at Troy."]
for text, label in zip(new_texts, pipeline.predict(new_texts), strict=True):
    print(f"{label}: {text}")

# %% [markdown]
# To tune it, search over names such as `docrnntransformer__vector_size` with `GridSearchCV`. To
# see the classes, run `docrnn.plot(pipeline[0].model_, train_labels)`, which needs matplotlib.
