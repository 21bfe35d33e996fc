"""Train recipe 2's language model, and make the order block's reader from it."""

import logging
import math
from collections import defaultdict
from typing import Any

import numpy as np

from docrnn.config import Stream
from docrnn.network.language_model import states
from docrnn.state import Block, State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training.language.batches import LanguageBatcher
from docrnn.training.language.bigrams import started_from_bigrams
from docrnn.training.language.scoring import scoring_arrays
from docrnn.training.schedule import Schedule
from docrnn.utils.matrices import Arrays
from docrnn.utils.progress import progress_bar
from docrnn.utils.threads import capped

logger = logging.getLogger(__name__)

_FEWEST_UPDATES, _MOST_UPDATES, _MOST_PASSES = 60, 400, 8
_LEAST_EFFORT = 0.1
_RATE, _FINAL_RATE = 0.005, 0.05
_STEADY = 3.2  # times the rate: beyond this the recurrent layer predicts worse
_ENOUGH_TOKENS = 60_000  # fewer get shorter steps, or the recurrent layer learns them by heart
_TOLD_RATE = 40  # over the root of vector_size: d has length 1, where h has many numbers near 1
# For a light order block, as in short prose, and for a heavy one, as in sequences.
_WEIGHTS = (0.3, 0.8)
_BATCH_TOKENS = (384, 1024)
_FASTEST = (6, 2)  # the most by which few updates take longer steps
_REGIONS_A_UNIT = (2, 4)  # of the hidden layer
_MOST_REGIONS = 2048
_SAMPLED_BATCHES = 8


def trained(
    state: State, corpus: EncodedCorpus, block: Block, schedule: Schedule, devices: Any
) -> State:
    """`block` turns a document's pooled rows into its d."""
    from docrnn.training.tf import language_step

    effort, tokens = _LEAST_EFFORT if schedule.only_refines else 1.0, _between(_BATCH_TOKENS, state)
    updates = _updates(state, corpus.spool.tokens / tokens, schedule)
    updates = math.ceil(updates * max(schedule.new_share, _LEAST_EFFORT) * effort)
    is_first = schedule.new_share == 1 and not schedule.passes_before  # else it has much to lose
    fastest = _between(_FASTEST, state) if is_first else _FASTEST[1]
    haste = _MOST_UPDATES / updates
    rate = effort * min(fastest, max(haste, haste**0.5))
    start, output_rate = state.language, rate
    if is_first and state.chosen("order") < _WEIGHTS[1]:  # sequences do better from noise
        # The output layer then has little to learn, and haste would only shake it.
        start, output_rate = started_from_bigrams(state, corpus), min(rate, 1.0)
    caution = min(1, max(1 / 16, corpus.spool.tokens / _ENOUGH_TOKENS)) ** 0.5
    factors = np.array([caution, caution, _TOLD_RATE / state.config.vector_size**0.5])
    rates = factors * np.minimum([rate, output_rate, rate], _STEADY / caution) * _RATE
    batcher = LanguageBatcher(state, corpus, block, tokens)
    learner = language_step.learner(
        lambda n: batcher.batch(n, rates * (1 - (1 - _FINAL_RATE) * n / updates)), start, devices
    )
    # The loss that counts is that of the last quarter.
    early, late = defaultdict[str, float](float), defaultdict[str, float](float)
    with progress_bar(total=updates, desc="language model", unit=" updates") as bar:
        learner.train(range(updates * 3 // 4), early, lambda _: bar.update())
        learner.train(range(updates * 3 // 4, updates), late, lambda _: bar.update())
    lm, seconds = late["lm"] / late["lm_mass"], early["seconds"] + late["seconds"]
    logger.info("language model: loss %.4f, %.1f s", lm, seconds)
    last = state.history[-1] | {"lm_loss": lm, "lm_seconds": seconds}
    last["loss"] = last["topic_loss"] + state.config.lm_weight * lm
    network = {n: np.concatenate([b for _, b in learner.blocks(n)]) for n in language_step.TRAINED}
    state = state.but(language=start | network, history=(*state.history[:-1], last))
    if not state.config.lm_share or (state.scoring and schedule.passes_before):  # counted already
        return state
    return state.but(scoring=scoring_arrays(state, corpus, updates * tokens))


def _updates(state: State, batches: float, schedule: Schedule) -> float:
    """A light order block needs few, and `score` and `generate` alone fewer still."""
    if state.chosen("order"):
        most = max(_FEWEST_UPDATES, min(_MOST_UPDATES, _MOST_PASSES * batches))
        updates = _between((_FEWEST_UPDATES, most), state)
    else:
        updates = max(_FEWEST_UPDATES / 3, min(_FEWEST_UPDATES / 2, batches / 3))
    return max(updates, state.config.lm_share * schedule.passes * batches)


def _between(ends: tuple[float, float], state: State) -> float:
    """From the value for a light order block to that for a heavy one.

    With none, the network serves only `score` and `generate`, which small, fast steps would harm.
    """
    return float(np.interp(state.chosen("order") or _WEIGHTS[1], _WEIGHTS, ends))


def fitted_reader(state: State, corpus: EncodedCorpus) -> Arrays:
    """Copy the language model's recurrent layer, and cut random directions through its states."""
    reader = {name: state.language[name] for name in ("words", "L", "H")}
    L, H, hidden = reader["L"], reader["H"], state.config.hidden_size
    batcher = LanguageBatcher(state, corpus, state.readout.blocks[0], _BATCH_TOKENS[1])
    batches = map(batcher.batch, range(_SAMPLED_BATCHES))
    with capped(1):  # in hundreds of small products, BLAS's threads would only wait for each other
        seen = np.concatenate([states(L[b.x], H).reshape(-1, hidden)[b.places] for b in batches])
    shape = (hidden, min(round(_between(_REGIONS_A_UNIT, state) * hidden), _MOST_REGIONS))
    regions = state.config.random(Stream.REGIONS).standard_normal(shape, np.float32)
    along = seen @ regions if len(seen) else regions[:1] * 0
    spreads = np.maximum(along.std(0), 0.01)
    cuts = along.mean(0) / spreads + 1  # about a sixth of the states lie beyond
    return reader | {"regions": regions / spreads, "cuts": cuts}
