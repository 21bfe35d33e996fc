# %% [markdown]
# # Odd runs in a log
# You have the logs of runs that went well, and no labels. Train on those, and `surprise` ranks new
# runs by how odd they are. Each run is one document, and each event is one token.

# %%
import random

import numpy as np

from docrnn import DocRNN

chance = random.Random(0)
STEPS = ["read", "seek read", "lock write unlock", "lock write write unlock", "wait retry read"]


def run():
    """The events of a made-up job that went well."""
    work = chance.choices(STEPS, weights=[5, 3, 4, 2, 1], k=chance.randint(2, 8))
    return " ".join(["open", "auth", *work, "flush", "close"])


model = DocRNN([run() for _ in range(1000)])

# %% [markdown]
# ## Rank today's runs
# Four of these 200 runs go wrong, each in its own way.

# %%
FAULTS = {
    20: "open auth read lock write unlock panic flush close",  # an event never seen before
    70: "open auth seek read lock write",  # it stops early
    120: "open read lock write unlock read flush close",  # auth is missing
    170: "open auth read unlock write lock seek read flush close",  # usual events, out of order
}
today = [FAULTS.get(number) or run() for number in range(200)]

scores = model.surprise(today)
ranked = np.argsort(-scores).tolist()
print("The oddest runs:", ranked[:6])

# %% [markdown]
# ## See where each goes wrong
# `explain=True` also gives the event that the model expected least. It is None for an early end.

# %%
for number in ranked[:4]:
    (found,) = model.surprise([today[number]], explain=True)
    print(f"Run {number}, {found.score:.0f}: {found.token or 'the end'} at {found.position}")

# %% [markdown]
# ## Raise an alarm
# Choose the threshold on normal runs that the model has not seen. About one normal run in a hundred
# passes this one.

# %%
threshold = np.quantile(model.surprise([run() for _ in range(500)]), 0.99)
alarms = np.flatnonzero(scores > threshold).tolist()
print(f"Above {threshold:.1f}:", alarms)
