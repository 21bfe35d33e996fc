# %% [markdown]
# # Quickstart
# Train on 300 news stories (the Lee corpus, which comes with gensim), search them, and save and
# load the model.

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
# A model is one file, and gives the same vectors after loading.

# %%
with tempfile.TemporaryDirectory() as folder:
    model.save(Path(folder) / "news.h5")
    loaded = DocRNN.load(Path(folder) / "news.h5")

same = bool((loaded.infer_vector(tokenize(query)) == vector).all())
print("\nThe loaded model gives the same vector:", same)
