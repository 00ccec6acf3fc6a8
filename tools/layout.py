"""Where things are in a checkout."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DEV = ROOT / ".dev"
VENV = DEV / "venv"
TOOLS = DEV / "tools"
KUBERNETES = TOOLS / "kubernetes" / "bin"
COLLECTION = DEV / "ansible_collections" / "chartlayers" / "helm"
