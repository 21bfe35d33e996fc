# %% [markdown]
# # Searching, and explaining a match
# Words and documents share one space, so either can be used to look for either.

# %%
from pathlib import Path

from gensim.test.utils import datapath

from docrnn import DocRNN, read_corpus, tokenize

path = datapath("lee_background.cor")
stories = Path(path).read_text(encoding="utf-8").splitlines()
model = DocRNN(read_corpus(path))


def show(heading: str, matches: list[tuple[int, float]]) -> None:
    print(f"\n{heading}")
    for tag, similarity in matches:
        print(f"  {similarity:.2f}  #{tag:<3}  {stories[tag][:75]}...")


# %% [markdown]
# Search with a new text, with a single word, or with a story's tag.

# %%
query = tokenize("Airline maintenance workers threaten to strike over pay")
matches = model.dv.most_similar([model.infer_vector(query)], topn=3)
best = matches[0][0]

show("Like the query:", matches)
show("Near the word 'cricket':", model.dv.most_similar([model.wv["cricket"]], topn=3))
show(f"Like story {best}:", model.dv.most_similar([best], topn=3))

# %% [markdown]
# A story's nearest words say what it is about. `explain` says which words make two texts alike,
# and what share of the similarity each accounts for.

# %%
topic = [word for word, _ in model.wv.most_similar([model.dv[best]], topn=8)]
print(f"\nStory {best} is about:", ", ".join(topic))

print("It matches the query because of:")
reasons = model.explain(query, tokenize(stories[best]), topn=5)
for word, share in reasons:
    print(f"  {share:4.0%}  {word}")
