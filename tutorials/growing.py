# %% [markdown]
# # A pretrained start, and a model that grows
# A small corpus has too few words to learn from. It can start from what a larger one taught.

# %%
import numpy as np
from gensim.test.utils import datapath

from docrnn import DocRNN, TaggedDocument, read_corpus

archive = list(read_corpus(datapath("lee_background.cor")))  # 300 stories, tagged 0 to 299
recent = [
    TaggedDocument(words, [f"recent-{number}"])
    for words, (number,) in read_corpus(datapath("lee.cor"), encoding="latin-1")
]
model = DocRNN(archive)

# %% [markdown]
# `pretrained` takes another model, `KeyedVectors`, or a GloVe or word2vec file, such as
# `"glove.6B.100d.txt"`. People rated how alike each pair of the 50 recent stories is (the ratings
# come with the Lee corpus), so we can see whether it helps.

# %%
pairs = np.triu_indices(len(recent), k=1)
ratings = np.loadtxt(datapath("similarities0-1.txt"))[pairs]


def agreement(model: DocRNN) -> float:
    vectors = model.dv.get_normed_vectors()
    return float(np.corrcoef((vectors @ vectors.T)[pairs], ratings)[0, 1])


from_scratch = agreement(DocRNN(recent))
from_archive = agreement(DocRNN(recent, pretrained=model))
print(f"Correlation with the ratings: {from_scratch:.2f} alone, {from_archive:.2f} pretrained")

# %% [markdown]
# There are two ways to grow. `add_documents` makes new documents searchable at once: it learns
# nothing, so no other vector moves.

# %%
model.add_documents(recent[:10])
print(f"After add_documents: {len(model.dv)} documents, {len(model.wv):,} words")

# %% [markdown]
# `build_vocab(update=True)` and `train` learn new words too. Older documents keep their vectors
# until `add_documents` refreshes them.

# %%
model.build_vocab(recent, update=True)
model.train(recent)
model.add_documents(archive)
print(f"After training on more: {len(model.dv)} documents, {len(model.wv):,} words")
print("Like recent-0:", [tag for tag, _ in model.dv.most_similar(["recent-0"], topn=4)])
