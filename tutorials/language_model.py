# %% [markdown]
# # The language model
# DocRNN learns its vectors by predicting each next word. The same network can score a text, find
# odd passages, and write in the manner of a document.

# %%
import random

import numpy as np
from gensim.test.utils import datapath

from docrnn import DocRNN, read_corpus, tokenize

corpus = list(read_corpus(datapath("lee_background.cor")))
# On long texts the network trains only briefly by default. `generate` gains most from more.
model = DocRNN(corpus[:280], lm_share=1.0)
held_out = [document.words for document in corpus[280:]]

# %% [markdown]
# `score` gives log-probabilities, or perplexities: the lower, the less the model is surprised.
# Shuffling keeps a story's words and spoils only their order.

# %%
shuffled = [random.Random(0).sample(words, len(words)) for words in held_out]
as_written = np.median(model.score(held_out, perplexity=True))
out_of_order = np.median(model.score(shuffled, perplexity=True))
print(f"Perplexity of unseen stories: {as_written:.0f} as written, {out_of_order:.0f} shuffled")

# %% [markdown]
# Scores for each token show where a text goes astray. Here a recipe is planted in a story.

# %%
planted = tokenize("Whisk yolks, sugar, butter; sift flour, cinnamon, nutmeg; bake gently")
text = held_out[0][:40] + planted + held_out[0][40:]

(log_probabilities,) = model.score([text], per_token=True)
start = int(np.convolve(log_probabilities, np.ones(len(planted)), mode="valid").argmin())
print("The oddest passage:", " ".join(text[start : start + len(planted)]))

# %% [markdown]
# `generate` takes a tag or a vector. After 280 stories, expect the topic, not the grammar.

# %%
print("Story 0 begins:", " ".join(corpus[0].words[:20]))
print("In its manner: ", " ".join(model.generate(0, length=20, temperature=0.8, seed=0)))
