"""Transforms, outlines, triangle meshes, the pinhole camera and its rasteriser."""
