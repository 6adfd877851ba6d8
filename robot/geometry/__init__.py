"""Transforms, triangle meshes, the pinhole camera and its rasteriser."""
