# %% [markdown]
# # A week at a help desk
# Index the tickets, name their themes, add a day, see what is new, learn the routing and review
# the labels. These tickets are generated; yours might come from `pandas.read_csv`.

# %%
import datetime
import random
import tempfile
from pathlib import Path

from docrnn import DocRNNClassifier, Index, analysis

PHRASES = {
    "billing": "I was charged twice|please refund the payment|the invoice is wrong|my card was "
    "billed again|a fee appeared on my statement|I want my money back|the price went up",
    "delivery": "the parcel is late|the courier never came|tracking shows no movement|the box "
    "arrived crushed|it went to another address|shipping takes weeks|the package is lost",
    "account": "I cannot log in|the password reset fails|my profile is locked|the code never "
    "reaches my phone|the app signs me out|my username is rejected|the login page hangs",
}
INCIDENT = (
    "the new kettle leaks|water drips from its handle|the kettle lid melted|it smells of burnt "
    "plastic|the kettle tripped a fuse"
)
ENDINGS = ["", "\n\nSent from my phone", "\n\nKind regards,\nA. Customer"]
FIRST_DAY = datetime.date(2025, 3, 3)
rng = random.Random(0)


def ticket(phrases):
    return ", ".join(rng.sample(phrases.split("|"), 3)) + "." + rng.choice(ENDINGS)


queues = [rng.choice(list(PHRASES)) for _ in range(600)]
texts = [f"Order A-{1000 + n}: {ticket(PHRASES[queue])}" for n, queue in enumerate(queues)]
ids = [f"t-{n}" for n in range(600)]
metadata = [
    {"queue": queue, "created": FIRST_DAY + datetime.timedelta(days=n // 30)}
    for n, queue in enumerate(queues)
]

# %% [markdown]
# ## Monday: index
# One call learns the signatures, trains a model and writes one file (`docrnn index`).

# %%
folder = tempfile.TemporaryDirectory()
index = Index.build(Path(folder.name, "tickets.db"), ids, texts, metadata)
by_code = index.search("what happened to A-1042?", topn=1)
print(by_code[0].id, by_code[0].snippet)

# %% [markdown]
# ## Name the themes
# Saved themes keep their numbers and their documents (`docrnn themes --save`). Each comes with a
# name from its own phrases, which you may change. `theme` then works as a field.

# %%
for theme in analysis.themes(index, 3, save=True):
    print(theme.number, theme.name, f"{theme.share:.0f}%")
    if theme.typical[0].metadata["queue"] == "billing":
        analysis.rename_theme(index, theme.number, "Money")

about_money = index.search("wrong", topn=3, where={"theme": "Money"})

# %% [markdown]
# ## Tuesday: add a day
# New tickets need no training (`docrnn index --update`), and each joins a theme. Twelve are about
# a product that the model has never heard of. Those fit no theme, and stay unassigned.

# %%
usual = [rng.choice(list(PHRASES)) for _ in range(30)]
today = {f"t-{600 + n}": ticket(PHRASES[queue]) for n, queue in enumerate(usual)}
today |= {f"k-{n}": ticket(INCIDENT) for n in range(12)}
index.add(today.keys(), today.values(), [{"created": "2025-03-23"}] * len(today))

assigned = {id for theme in analysis.themes(index) for id in theme.ids}
unassigned = today.keys() - assigned
print(len(unassigned), "of today's tickets are unassigned")

# %% [markdown]
# ## See what is new
# `docrnn trends` compares the last day with those before it. To find these tickets on a map, call
# `analysis.save_map(index, "map.html")` and search the page for "kettle".

# %%
found = analysis.trends(index, date="created", by="day")
for trend in found:
    print(f"{trend.kind}: {trend.name}; {trend.seen} seen, {trend.expected:.1f} expected")

# %% [markdown]
# ## Wednesday: learn the routing
# Only a third of the tickets have a queue, and three of those are wrong (`docrnn learn`). The
# classifier learns from the others' texts too.

# %%
labels = [queue if n % 3 == 0 else None for n, queue in enumerate(queues)]
for n in (30, 60, 90):
    labels[n] = next(queue for queue in PHRASES if queue != queues[n])

router = DocRNNClassifier(model=index.model, recurrent=False).fit(texts, labels)
routed = router.predict(list(today.values())[:30])
print(sum(routed == usual), "of 30 usual tickets go to the right queue")

# %% [markdown]
# ## Friday: review the labels
# `docrnn review` lists the labels that the other tickets contradict.

# %%
suspects = router.suspects(3)
for suspect in suspects:
    print(ids[suspect.position], suspect.label, "should be", suspect.suggested)

index.close()
folder.cleanup()
