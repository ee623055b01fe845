"""Video packets into pictures, with FFmpeg. A picture that may be broken is never handed on."""
