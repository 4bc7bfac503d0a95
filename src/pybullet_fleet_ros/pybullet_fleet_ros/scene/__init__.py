"""What RViz shows: the simulation as markers, the frames that move them, and the floors that they stand on."""
