# %% [markdown]
# # Document vectors
# Train on 300 news stories (the Lee corpus, which comes with gensim), search them, explain a match,
# and save and load the model.

# %%
import tempfile
from pathlib import Path

from gensim.test.utils import datapath

from docrnn import DocRNN, read_corpus, tokenize

path = datapath("lee_background.cor")  # one story a line
stories = Path(path).read_text(encoding="utf-8").splitlines()

model = DocRNN(read_corpus(path), vector_size=100)
print(f"Trained on {model.corpus_count} stories and {len(model.wv):,} distinct words.")

# %% [markdown]
# Each story is tagged with its line number. Any new text gets a vector in the same space.

# %%
query = "Strong winds push a bushfire towards homes, and fire crews are on alert"
vector = model.infer_vector(tokenize(query))

print(f"\nStories like {query!r}:")
matches = model.dv.most_similar([vector], topn=3)
for tag, similarity in matches:
    print(f"  {similarity:.2f}  {stories[tag][:80]}...")
print("Nearest words:", ", ".join(word for word, _ in model.wv.most_similar([vector], topn=6)))

# %% [markdown]
# Words and documents share one space, so either can be used to look for either. `explain` says
# which words make two texts alike, and what share of the similarity each accounts for.

# %%
((sport, _),) = model.dv.most_similar([model.wv["cricket"]], topn=1)
print(f"\nNear the word 'cricket': {stories[sport][:70]}...")
reasons = model.explain(tokenize(query), tokenize(stories[matches[0][0]]), topn=5)
print("The best story matches by:", ", ".join(f"{word} {share:.0%}" for word, share in reasons))

# %% [markdown]
# A model is one file, and gives the same vectors after loading.

# %%
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder) / "news.h5")
    loaded = DocRNN.load(Path(folder) / "news.h5")

same = bool((loaded.infer_vector(tokenize(query)) == vector).all())
print("\nThe loaded model gives the same vector:", same)
