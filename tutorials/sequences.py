# %% [markdown]
# # Sequences that are not language
# A document can be any list of symbols: log events, notes, clicks, system calls. Here each is a
# session in a made-up server log. Three programs use the same events about equally often, so only
# the order tells them apart, and that is what the recurrent network reads.

# %%
import random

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
