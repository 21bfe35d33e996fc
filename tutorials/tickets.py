# %% [markdown]
# # A week at a help desk
# Index the tickets, name their themes, add a week of new ones and see what has changed.
# `tickets.csv`, beside this file, holds 400 generated tickets from eight weeks.

# %%
import csv
import tempfile
from pathlib import Path

from docrnn import Index, analysis

here = Path(globals().get("__file__", "tickets.py")).parent  # a notebook has no __file__
with open(here / "tickets.csv", encoding="utf-8", newline="") as file:
    tickets = list(csv.DictReader(file))


def columns(rows):
    """The ids, texts and metadata that an index takes. A text's first line is its title."""
    texts = [f"{row['subject']}\n{row['body']}" for row in rows]
    metadata = [{"created": row["created"], "queue": row["queue"]} for row in rows]
    return [row["id"] for row in rows], texts, metadata


earlier = [row for row in tickets if row["created"] < "2025-04-21"]
last_week = [row for row in tickets if row["created"] >= "2025-04-21"]

# %% [markdown]
# ## Index the first seven weeks
# One call trains a model and writes one file, as `docrnn index` does.

# %%
folder = tempfile.TemporaryDirectory()
index = Index.build(Path(folder.name, "tickets.db"), *columns(earlier))

# %% [markdown]
# ## Find the themes
# You need not say how many there are. Each theme is named by a phrase from its tickets, and a
# theme that holds several subjects has a subtheme for each. Saved themes keep their numbers and
# their tickets.

# %%
for theme in analysis.themes(index, save=True):
    print(f"{theme.number:2} {theme.name} ({theme.share:.0f}%)")
    for subtheme in theme.subthemes if len(theme.subthemes) > 1 else []:
        print(f"     {subtheme.number} {subtheme.name}")

# %% [markdown]
# ## Give one your own name
# `theme` and `subtheme` now work as fields, by name or by number.

# %%
refunds = next(theme for theme in analysis.themes(index) if "refund" in theme.words)
analysis.rename_theme(index, refunds.number, "Money back")

about_money = index.search("still waiting", topn=3, where={"theme": "Money back"})
for hit in about_money:
    print(hit.id, hit.snippet)

# %% [markdown]
# ## Add the eighth week
# New tickets need no training, and each joins a theme. Some are about a product that the model
# has never heard of. Those fit no theme, and stay unassigned.

# %%
index.add(*columns(last_week))

assigned = {id for theme in analysis.themes(index) for id in theme.ids}
unassigned = {row["id"] for row in last_week} - assigned
print(len(unassigned), "of", len(last_week), "new tickets are unassigned")

# %% [markdown]
# ## See what is new
# `trends` compares the last week with those before it. To find these tickets on a map, call
# `analysis.save_map(index, "map.html")` and search the page for "kettle".

# %%
found = analysis.trends(index, date="created")
for trend in found:
    print(f"{trend.kind}: {trend.name}; {trend.seen} seen, {trend.expected:.1f} expected")

index.close()
folder.cleanup()
