"""Models: SDF, URDF and meshes, read into one immutable description."""
