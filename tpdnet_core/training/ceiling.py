"""The best score that the lane representation allows on a set of labels."""

import operator
from functools import partial, reduce

from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.dataset import LabelScorer
from tpdnet_core.evaluation.predictions import Prediction
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.training.targets import round_trip

MAX_FRAMES = 2000
CHUNK_FRAMES = 32


def best_possible(labels: LabelSet) -> Scores:
    """Score a perfect model: each label, encoded on the row grid and decoded. A large set is sampled."""
    indices = range(0, len(labels), -(-len(labels) // MAX_FRAMES))
    return reduce(operator.add, on_all_cores(partial(_perfect, LabelScorer(labels)), indices, CHUNK_FRAMES))


def _perfect(scorer: LabelScorer, index: int) -> Scores:
    sample = scorer.labels[index]
    size = image_size(sample.image_path)
    return scorer.compare(Prediction(index, round_trip(sample.lanes, *size), size)).scores()
