"""Any sequence of calls leaves `dv` holding what a plain dictionary says it must."""

import copy
import io
import pickle
from collections import Counter

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from docrnn import DocRNN, TaggedDocument

TAGS = st.integers(0, 9) | st.sampled_from("abc")
DOCUMENTS = st.lists(
    st.builds(
        TaggedDocument,
        st.lists(st.sampled_from("uvwxyz"), max_size=4).map(lambda words: ["u", *words]),
        st.lists(TAGS, max_size=2, unique=True),
    ),
    min_size=1,
    max_size=4,
)


class Calls(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        documents = [TaggedDocument(["u", "v"], [0]), TaggedDocument(["u", "w"], ["a"])]
        self.model = DocRNN(documents, vector_size=3, min_count=1, passes=1, lm_weight=0)
        self.expected, self.left_behind = {}, []
        self.counts, self.corpora = Counter(), set()
        self.expect(documents, trained=True)

    def expect(self, documents, trained=False):
        corpus = tuple(sorted(tuple(document.words) for document in documents))
        is_first, is_repeated = (
            trained and self.corpora <= {corpus},
            trained and corpus in self.corpora,
        )
        self.corpora |= {corpus} if trained else set()
        vectors = self.model.infer_vectors(documents)
        for tag in {tag for document in documents for tag in document.tags}:
            own, kept = vectors[[tag in document.tags for document in documents]], self.counts[tag]
            if kept == 1 or is_first or (is_repeated and kept <= len(own)):
                kept = 0
            elif is_repeated:
                continue
            self.counts[tag] = kept + len(own)
            self.expected[tag] = (kept * self.expected.get(tag, 0) + own.sum(0)) / self.counts[tag]

    @rule(documents=DOCUMENTS, update=st.booleans())
    def train(self, documents, update):
        if update:
            self.model.build_vocab(documents, update=True)
            assert all(word in self.model.wv for document in documents for word in document.words)
        self.model.train(documents)
        self.expect(documents, trained=True)

    @rule(documents=DOCUMENTS)
    def add(self, documents):
        before = self.model.fingerprint
        self.model.add_documents(documents)
        assert self.model.fingerprint == before
        self.expect(documents)

    @rule(documents=DOCUMENTS, call=st.sampled_from(["add_documents", "train", "build_vocab"]))
    def fail(self, documents, call):
        with np.testing.assert_raises(TypeError):
            getattr(self.model, call)([*documents, None])

    @rule(how=st.sampled_from(["save", "pickle", "copy", "deepcopy"]))
    def move_on_to_a_copy(self, how):
        old = self.model
        if how == "save":
            old.save(file := io.BytesIO())
            self.model = DocRNN.load(io.BytesIO(file.getvalue()))
        else:
            self.model = (
                pickle.loads(pickle.dumps(old)) if how == "pickle" else getattr(copy, how)(old)
            )
        assert self.model.fingerprint == old.fingerprint
        self.left_behind.append((old, dict(self.expected)))

    @invariant()
    def every_model_holds_its_own_vectors(self):
        for model, expected in [(self.model, self.expected), *self.left_behind]:
            tags = model.dv.index_to_key
            assert sorted(tags, key=repr) == sorted(expected, key=repr)
            np.testing.assert_allclose(model.dv.vectors, [expected[tag] for tag in tags], atol=1e-4)
            np.testing.assert_array_equal(model.dv[tags], model.dv.vectors)


def test_any_sequence_of_calls(recwarn):
    run_state_machine_as_test(Calls, settings=settings(max_examples=10, stateful_step_count=12))
