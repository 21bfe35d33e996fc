"""Train recipe 2's language model, and make the order block's reader from it."""

import logging
import math
from typing import Any

import numpy as np

from docrnn.config import Stream
from docrnn.network.language_model import states
from docrnn.state import Block, State
from docrnn.text.corpus import EncodedCorpus
from docrnn.training.folded.language_batches import BATCH_TOKENS, LanguageBatcher
from docrnn.training.schedule import Schedule
from docrnn.training.steps import Steps, losses
from docrnn.utils.progress import progress_bar
from docrnn.utils.rows import Arrays

logger = logging.getLogger(__name__)

_FEWEST_UPDATES, _MOST_UPDATES, _MOST_PASSES = 60, 400, 8
_LEAST_EFFORT = 0.1
_REGIONS_A_UNIT = 4  # of the hidden layer
_MOST_REGIONS = 2048
_SAMPLED_BATCHES = 8


def trained(
    state: State, corpus: EncodedCorpus, block: Block, schedule: Schedule, devices: Any
) -> State:
    """`block` turns a document's pooled rows into the d that its segments are told."""
    from docrnn.training.tf.language import LanguageLearner

    effort = _LEAST_EFFORT if schedule.only_refines else 1.0
    updates = _updates(state, corpus.spool.tokens / BATCH_TOKENS, schedule)
    updates = math.ceil(updates * max(schedule.new_share, _LEAST_EFFORT) * effort)
    batcher = LanguageBatcher(state, corpus, block, updates, effort)
    learner = LanguageLearner(batcher.batch, state.language, devices)
    with Steps(learner, 0, updates, []) as steps:
        for update in progress_bar(range(updates), desc="language model", unit=" updates"):
            if update == updates * 3 // 4:  # the loss is that of the last quarter
                early = steps.totals()
            steps.take()
        totals = steps.totals()
    lm = (totals["lm"] - early["lm"]) / (totals["lm_mass"] - early["lm_mass"] or 1)
    last = state.history[-1] | losses(state.history[-1]["topic_loss"], lm, state.config)
    last["lm_seconds"] = totals["seconds"]
    logger.info("language model: loss %.4f, %.1f s", lm, totals["seconds"])
    return state.but(language=learner.network(), history=(*state.history[:-1], last))


def _updates(state: State, batches: float, schedule: Schedule) -> float:
    """Few are needed where no order block reads the model."""
    if state.choices["order"].value:
        updates = max(_FEWEST_UPDATES, min(_MOST_UPDATES, _MOST_PASSES * batches))
    else:
        updates = max(_FEWEST_UPDATES / 3, min(_FEWEST_UPDATES, batches / 3))
    return max(updates, state.config.lm_share * schedule.passes * batches)


def fitted_reader(state: State, corpus: EncodedCorpus) -> Arrays:
    """Copy the language model's recurrent layer, and cut random directions through its states."""
    reader = {name: state.language[name] for name in ("words", "L", "H")}
    L, H, hidden = reader["L"], reader["H"], state.config.hidden_size
    batcher = LanguageBatcher(state, corpus, state.readout.blocks[0], 1, 0.0)
    batches = map(batcher.batch, range(_SAMPLED_BATCHES))
    seen = np.concatenate([states(L[b.x], H).reshape(-1, hidden)[b.places] for b in batches])
    shape = (hidden, min(_REGIONS_A_UNIT * hidden, _MOST_REGIONS))
    regions = state.config.random(Stream.REGIONS).standard_normal(shape, np.float32)
    along = seen @ regions if len(seen) else regions[:1] * 0
    spreads = np.maximum(along.std(0), 0.01)
    cuts = along.mean(0) / spreads + 1  # about a sixth of the states lie beyond
    return reader | {"regions": regions / spreads, "cuts": cuts}
