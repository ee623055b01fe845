"""Every setting of a model and its training. The defaults are the paper's ResNet-18.

Lengths in pixels are stated for an input 800 wide, and scale with the input.
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]
CropShare = Annotated[float, Field(ge=0, le=0.9)]
InputSide = Annotated[int, Field(ge=64, le=2048, multiple_of=32)]
Backbone = Literal["resnet18", "resnet34", "resnet101", "mobilenetv4"]


class _Strict:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True)
class ModelConfig(_Strict):
    """The network's shape."""

    backbone: Backbone = "resnet18"
    input_width: InputSide = 800
    input_height: InputSide = 320
    priors: Literal[96, 192] = 192
    samples: Annotated[int, Field(ge=4, le=72)] = 36
    """Feature samples along each candidate."""
    lane_taps: Literal[3, 5, 7, 9] = 9
    """Kernel size of ROIGather's convolutions along those samples."""
    kept_candidates: Annotated[int, Field(ge=4, le=192)] = 192
    """How many candidates, the most confident, go on after stage 1."""
    reasoner: bool = True
    """TPR."""
    offset_knots: Annotated[int, Field(ge=4, le=72)] | None = None
    """Predict the 72 offsets as a cubic spline with this many coefficients, instead of one by one."""
    dropout: Share = 0.1
    detailed: bool = False
    """Sample along curves, and also tell where the road is, and each line's existence, paint and evidence."""

    @property
    def size(self) -> tuple[int, int]:
        """The input's width and height."""
        return self.input_width, self.input_height

    @property
    def aspect(self) -> float:
        """The input's height over its width, between the centres of the outermost pixels."""
        return (self.input_height - 1) / (self.input_width - 1)


@dataclass(frozen=True)
class CropConfig(_Strict):
    """The part of a frame that the network sees."""

    top_share: CropShare = 0.0
    top_px_by_height: dict[PositiveInt, NonNegativeInt] = field(default_factory=dict)
    """Source rows to cut, for frames of exactly these heights. It overrides `top_share`."""
    horizon_share: CropShare = 0.1
    """Where calibration gives the horizon, the crop puts it this far down the input."""
    find_road: bool = False
    """Look at a window on the road, instead of a fixed crop. It takes effect with `model.detailed`."""


@dataclass(frozen=True)
class DecodeConfig(_Strict):
    """From candidates to lanes."""

    confidence: Share = 0.4
    nms_gap_px: PositiveFloat = 15.0
    """A candidate whose mean gap to a better one is under this is its duplicate."""
    nms_across_lane: bool = False
    """Measure that gap at right angles to the lane, instead of along the row. Not for a detailed model."""
    max_lanes: PositiveInt | None = None
    type_confidence: Annotated[float, Field(gt=0.5, le=1)] = 0.7
    """Below this probability a line's type, colour or doubleness is unknown."""
    std_scale: PositiveFloat = 1.4
    """From the mean error that the network learns to expect, to a standard deviation on unseen cameras."""


@dataclass(frozen=True)
class DetectorConfig(_Strict):
    """All that inference needs. It travels inside the weights."""

    model: ModelConfig = field(default_factory=ModelConfig)
    crop: CropConfig = field(default_factory=CropConfig)
    decode: DecodeConfig = field(default_factory=DecodeConfig)

    @property
    def finds_road(self) -> bool:
        return self.crop.find_road and self.model.detailed


@dataclass(frozen=True)
class LossConfig(_Strict):
    """The weights of Eq. 57, and the terms' constants. A weight of 0 switches a term off."""

    classification: NonNegativeFloat = 2.0
    xytl: NonNegativeFloat = 0.2
    line_iou: NonNegativeFloat = 2.0
    segmentation: NonNegativeFloat = 1.0
    topology: NonNegativeFloat = 0.1
    """TCL."""
    orthogonality: NonNegativeFloat = 0.01
    """TDH's regulariser."""
    line_type: NonNegativeFloat = 0.5
    existence: NonNegativeFloat = 3.0
    """This and the next four belong to `model.detailed`."""
    paint: NonNegativeFloat = 1.0
    """Colour, and single or double."""
    seen: NonNegativeFloat = 1.0
    error: NonNegativeFloat = 0.3
    framing: NonNegativeFloat = 2.5
    order_weight: NonNegativeFloat = 1.0
    """Lambda of Eq. 44."""
    order_margin_px: NonNegativeFloat = 5.0
    """Tau of Eq. 43."""
    order_pairs: Literal["labelled", "literal"] = "labelled"
    """Pair the positives of adjacent true lanes, or sort all positives as Eq. 40-43 are printed."""
    half_width_px: PositiveFloat = 15.0
    angle_aware_iou: bool = False
    """Widen lanes by their slant, in the loss and in the assignment."""
    iou_confidence: bool = False
    """After stage 1, train the confidence to be a candidate's IoU with its lane, not by the focal loss."""


@dataclass(frozen=True)
class AugmentConfig(_Strict):
    """Random changes to training frames. Single numbers are the largest change either way."""

    flip: bool = True
    rotation_deg: Annotated[float, Field(ge=0, le=45)] = 10.0
    shift_share: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    zoom: tuple[PositiveFloat, PositiveFloat] = (0.8, 1.2)
    shear: Share = 0.0
    """Sideways move of the bottom row, as a share of the width: the camera elsewhere in its lane."""
    bend: Share = 0.0
    """Sideways move of the lanes' far end, as a share of the width: a curve."""
    horizon_share: tuple[CropShare, CropShare] | None = None
    """Stretch the frame so that its lanes end anywhere in this range of heights, from the top."""
    bonnet: Share = 0.0
    """Chance of a drawn bonnet."""
    colour: Share = 0.3
    """Strength of the changes of brightness, contrast, hue and saturation."""
    degrade: Share = 0.0
    """Chance of each of: shadows, a hidden patch, dusk, blur, coarse pixels, noise, compression, grey."""


@dataclass(frozen=True)
class TrainConfig(_Strict):
    """The optimisation."""

    epochs: PositiveInt = 30
    steps: PositiveInt | None = None
    """The length of the run. It overrides `epochs`."""
    batch_size: PositiveInt = 8
    """Over all processes together."""
    optimizer: Literal["adamw", "muon"] = "adamw"
    """muon: Muon for the hidden layers' matrices and kernels, and AdamW for the rest."""
    learning_rate: PositiveFloat = 1e-4
    backbone_rate_share: Share = 1.0
    """The backbone's learning rate, as a share of the others'."""
    warmup_share: Share = 0.0
    weight_decay: NonNegativeFloat = 0.01
    clip_norm: PositiveFloat = 10.0
    average_decay: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Decay of the moving average of the weights that is validated and saved. 0: no averaging."""
    frozen_stages: Annotated[int, Field(ge=0, le=5)] = 0
    """How many of the backbone's five stages, from the input on, are not trained."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """auto: bfloat16 where the hardware computes in it."""
    fixed_statistics: bool = False
    """Batch norm keeps its running statistics, instead of taking those of the new frames."""
    rehearsal: Annotated[float, Field(ge=0, le=0.9)] = 0.0
    """The share of each batch that is rendered roads of all kinds, so that the model does not forget them."""
    start_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of the starting weights that is mixed into those which are validated and saved."""
    choose_confidence: bool = True
    """The best weights store the threshold that suits the validation frames, not `decode.confidence`."""
    drop_near_duplicates: bool = False
    seed: NonNegativeInt = 0
    validations: PositiveInt = 10
    """How many times in the run to validate."""
    checkpoint_steps: PositiveInt = 200


@dataclass(frozen=True)
class Config(DetectorConfig):
    """A whole experiment."""

    loss: LossConfig = field(default_factory=LossConfig)
    augment: AugmentConfig = field(default_factory=AugmentConfig)
    train: TrainConfig = field(default_factory=TrainConfig)
