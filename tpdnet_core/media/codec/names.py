"""How messages name a video codec."""

import re
from typing import Any

_CODECS = {"h264": re.compile(r"[hx]\.?264|\bavc"), "hevc": re.compile(r"[hx]\.?265|hevc")}


def stated_format(message: Any) -> str:
    """FFMPEGPacket calls it the encoding."""
    return str(message.format if hasattr(message, "format") else message.encoding)


def video_codec(message: Any) -> str | None:
    """FFmpeg's name for the codec of a CompressedImage, CompressedVideo or FFMPEGPacket, or None.

    Publishers name the codec or their encoder: "h264", "H.265", "libx264", "hevc_nvenc;nv12;bgr8;bgr8".
    """
    name = stated_format(message).lower()
    return next((codec for codec, pattern in _CODECS.items() if pattern.search(name)), None)
