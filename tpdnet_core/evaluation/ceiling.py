"""The best score that the lane representation allows on a set of labels."""

from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.data.targets import round_trip
from tpdnet_core.evaluation.dataset import Prediction, score_predictions
from tpdnet_core.evaluation.scores import Scores

MAX_FRAMES = 2000


def best_possible(labels: LabelSet) -> Scores:
    """Score a perfect model: each label, encoded on the row grid and decoded. A large set is sampled."""
    labels = labels[:: -(-len(labels) // MAX_FRAMES)]

    def perfect(index: int) -> Prediction:
        sample = labels[index]
        size = image_size(sample.image_path)
        return Prediction(index, round_trip(sample.lanes, *size), size)

    return score_predictions(map(perfect, range(len(labels))), labels)[0]
