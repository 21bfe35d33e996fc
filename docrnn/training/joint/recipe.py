"""Recipe 1's side of each call in `training/loop.py`."""

from typing import Any

from docrnn.state import State
from docrnn.text.encoded import EncodedCorpus
from docrnn.training import calibration
from docrnn.training.joint_batches import JointBatcher
from docrnn.training.sample import Sample
from docrnn.training.schedule import Schedule
from docrnn.training.word_table import consolidate
from docrnn.utils.matrices import Arrays
from docrnn.utils.scratch import ScratchArray


class JointRecipe:
    def __init__(self, start: State, corpus: EncodedCorpus) -> None:
        self.start, self._corpus, self._sample = start, corpus, Sample.of(start, corpus)

    def close(self) -> None:
        pass

    def learner(self, arrays: Arrays, schedule: Schedule, devices: Any, own: ScratchArray) -> Any:
        from docrnn.training.tf.joint_step import JointLearner

        batcher = JointBatcher(self.start, self._corpus, schedule, own)
        return JointLearner(self.start.config, batcher, arrays, devices)

    def with_table(self, trained: State, schedule: Schedule) -> State:
        effort = schedule.effort(trained.updates - self.start.updates)
        consolidate(trained.weights["G"], trained, self._sample, effort)
        return trained

    def finished(self, state: State, schedule: Schedule, devices: Any) -> State:
        return state

    def with_readout(self, state: State) -> tuple[State, calibration.Blocks]:
        return calibration.with_readout(state, self._corpus, lambda _: [state.tempered.whitening])
