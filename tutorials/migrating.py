# %% [markdown]
# # Moving from Doc2Vec
# This is an ordinary gensim program. Only its import has changed, from
# `from gensim.models.doc2vec import Doc2Vec`.

# %%
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess

from docrnn import DocRNN as Doc2Vec

with open(datapath("lee_background.cor"), encoding="utf-8") as file:
    corpus = [TaggedDocument(simple_preprocess(line), [i]) for i, line in enumerate(file)]

model = Doc2Vec(vector_size=50, dm=0, window=5, negative=5, min_count=2, epochs=10)
model.build_vocab(corpus)
model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)

# %% [markdown]
# Settings of Doc2Vec's own machinery (`dm`, `window`, `negative`) are accepted and have no effect;
# `docs/migrating.md` lists them all. Check the model as usual: does half of a story find it?

# %%
found = 0
for words, tags in corpus:
    vector = model.infer_vector(words[: len(words) // 2])
    found += model.dv.most_similar([vector], topn=1)[0][0] == tags[0]
print(f"Half of a story finds that story first: {found} of {len(corpus)}")

# %% [markdown]
# Some workarounds can go. Inference is repeatable, so there is no need to reseed or to average
# several runs; a whole corpus takes one call; and the loss is real.

# %%
words = corpus[0].words
repeatable = bool((model.infer_vector(words) == model.infer_vector(words)).all())
print("Two inferences are identical:", repeatable)
print("All vectors in one call:", model.infer_vectors(corpus).shape)
print(f"Loss: {model.history[0]['loss']:.2f} at first, {model.get_latest_training_loss():.2f} now")
