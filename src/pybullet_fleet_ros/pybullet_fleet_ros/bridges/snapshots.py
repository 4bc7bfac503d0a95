"""``fleet/save_snapshot`` and ``fleet/load_snapshot``"""

from pybullet_fleet_msgs.srv import LoadSnapshot, SaveSnapshot

from ..context import Context
from ..snapshot_folder import snapshot_folder
from .base import Bridge


class SnapshotsBridge(Bridge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._folder = snapshot_folder(context.parameters.snapshot_dir)
        self.serve(SaveSnapshot, "fleet/save_snapshot", self._save)
        self.serve(LoadSnapshot, "fleet/load_snapshot", self._load)

    def _save(self, request: SaveSnapshot.Request, response: SaveSnapshot.Response) -> None:
        self.context.sim.save_snapshot(self._folder.path_to_write(request.name))

    def _load(self, request: LoadSnapshot.Request, response: LoadSnapshot.Response) -> None:
        self.context.sim.restore(self._folder.read(request.name))
