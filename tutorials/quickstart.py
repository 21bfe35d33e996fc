# %% [markdown]
# # Quickstart
# Index 400 generated help-desk tickets, and ask three things of them.

# %%
import tempfile
from pathlib import Path

from docrnn import Index, analysis, read_corpus

sample = Path(globals().get("__file__", "quickstart.ipynb")).with_name("tickets.csv")
folder = tempfile.TemporaryDirectory()
index = Index.from_corpus(Path(folder.name, "tickets.db"), read_corpus(sample))

# %% [markdown]
# A search finds a ticket by its keywords and by its meaning. Themes and trends need no labels.

# %%
(hit,) = index.search("billed two times", topn=1)
print(f"Search for 'billed two times':  {hit.id}, {hit.metadata['subject']} ({hit.score:.2f})")

themes = analysis.themes(index)
print("Largest themes: ", "; ".join(f"{each.name} ({each.share:.0f}%)" for each in themes[:3]))

trend = analysis.trends(index, "created")[0]
print(f"New this week:   {trend.name} ({trend.seen} tickets)")

# %%
index.close()
folder.cleanup()
