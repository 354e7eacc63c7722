"""JSEG: segmentation by colour and texture (Deng and Manjunath 2001). It needs the `papers` extra."""

from bagwise.core.errors import needs_extra

with needs_extra("papers", purpose="JSEG"):
    from bagwise.regions.jseg.segment import jseg

__all__ = ["jseg"]
