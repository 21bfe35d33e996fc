# %% [markdown]
# # Sequences that are not language
# A document can be any list of symbols: log events, notes, clicks, system calls. Here each is a
# session in a made-up server log. Three programs use the same events about equally often, so only
# the order tells them apart, and that is what the recurrent network reads.

# %%
import random

import numpy as np

from docrnn import DocRNN, TaggedDocument

PROGRAMS = {
    "backup": ["open", "lock", "read", "send", "write", "unlock", "close", "wait"],
    "sync": ["lock", "open", "send", "read", "unlock", "wait", "write", "close"],
    "restore": ["wait", "send", "open", "write", "lock", "close", "read", "unlock"],
}
rng = random.Random(0)


def session(program):
    """Sixty events of a program's loop. Now and then a step is skipped."""
    loop, step, events = PROGRAMS[program], rng.randrange(8), []
    for _ in range(60):
        step += 2 if rng.random() < 0.1 else 1
        events.append(loop[step % len(loop)])
    return events


programs = rng.choices(list(PROGRAMS), k=600)
model = DocRNN([TaggedDocument(session(name), [n]) for n, name in enumerate(programs)])
print(repr(model))  # with so few symbols, it gives word order much weight

# %% [markdown]
# ## Similar sessions
# The neighbours of a new session come from the same program.

# %%
neighbours = {}
for name in PROGRAMS:
    nearest = model.dv.most_similar([model.infer_vector(session(name))], topn=5)
    neighbours[name] = [programs[n] for n, _ in nearest]
    print(f"A new {name} session is most like:", ", ".join(neighbours[name]))

# %% [markdown]
# ## Odd sessions
# In one of today's sessions, twelve events ran backwards. It holds no unusual event, but the
# language model is surprised by it: its perplexity is the highest.

# %%
today = [session(name) for name in rng.choices(list(PROGRAMS), k=100)]
today[42][30:42] = reversed(today[42][30:42])

perplexities = model.score(today, perplexity=True)
oddest = int(perplexities.argmax())
print(f"Session {oddest}: {perplexities[oddest]:.1f}; the median: {np.median(perplexities):.1f}")

# %% [markdown]
# Scores for each event show where it went wrong.

# %%
(log_probabilities,) = model.score([today[oddest]], per_token=True)
start = int(np.convolve(log_probabilities, np.ones(12), mode="valid").argmin())
print(f"From event {start}:", " ".join(today[oddest][start : start + 12]))
