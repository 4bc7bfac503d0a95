"""Where things are in the checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "src"
CORE = SOURCES / "pybullet_fleet_core"
LOCKS = ROOT / "tools" / "locks"
WIRE_FACTS = ROOT / "tools" / "wire_facts.toml"
WORKSPACE = ROOT / ".workspace"
