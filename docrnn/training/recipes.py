"""The two ways to train. Each recipe offers the same calls, here in the order of their use.

choosing      let the corpus choose what is left open
Recipe(...)   the work of one call that needs no trained weights
learner       what takes the updates
with_table    finish the word table that an epoch left
finished      train what needs the finished table, once, after the last epoch
with_readout  fit the readout, and stream the corpus's vectors
"""

from docrnn.config import Config
from docrnn.training.folded.recipe import FoldedRecipe
from docrnn.training.joint.recipe import JointRecipe

Recipe = JointRecipe | FoldedRecipe


def recipe_of(config: Config) -> type[Recipe]:
    return JointRecipe if config.recipe == 1 else FoldedRecipe
