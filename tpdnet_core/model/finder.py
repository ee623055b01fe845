"""Where the road lies in the input: its vanishing point, and the row at which the bonnet begins."""

import torch
from torch import Tensor, nn

_CHANNELS = 32


class RoadFinder(nn.Module):
    """Each cell of a feature map votes, with an offset from itself. So a result may lie outside the image."""

    places: Tensor

    def __init__(self, channels: int, rows: int, columns: int) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(channels, _CHANNELS, 3, padding=1, bias=False), nn.BatchNorm2d(_CHANNELS), nn.ReLU()
        )
        self.to_votes = nn.Linear(_CHANNELS, 6)
        for parameter in self.to_votes.parameters():
            nn.init.normal_(parameter, std=1e-2)
        heights, xs = torch.meshgrid(torch.linspace(1, 0, rows), torch.linspace(0, 1, columns), indexing="ij")
        self.register_buffer("places", torch.stack([xs, heights, heights], dim=-1).flatten(0, 1), False)

    def forward(self, level: Tensor) -> Tensor:
        """(B, 3) in unit coordinates: the vanishing point's x and height, and the bonnet's height."""
        cells = self.features(level.float()).flatten(2).transpose(1, 2).float()
        with torch.autocast(level.device.type, enabled=False):
            weights, offsets = self.to_votes(cells).chunk(2, dim=-1)
            return ((3 * weights).softmax(dim=1) * (self.places + 0.2 * offsets)).sum(dim=1)
