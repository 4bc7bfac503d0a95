"""How much a file may ask for. Each limit is far above any real world, and stops a hostile file early."""

MAX_VALUE = 1e6
"""Of any length in metres, and of any other number that enters a description."""
MIN_SIZE = 1e-9
MAX_XML_BYTES = 64 << 20
MAX_MESH_BYTES = 256 << 20
MAX_ELEMENTS = 2_000_000
MAX_XML_DEPTH = 100
MAX_NESTING = 32
"""Of models within models, whether written in place or included."""
MAX_PARTS = 500_000
"""Links, shapes and joints in all the distinct models of one load. A nested model counts each time it is used."""
MAX_PLACEMENTS = 200_000
MAX_TRIANGLES = 20_000_000
"""In all the distinct meshes of one load. Each scale of a mesh counts."""
MAX_OUTLINE_POINTS = 2_000
"""Of a polyline, or of one concave face of a mesh."""
