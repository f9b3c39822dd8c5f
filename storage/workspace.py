"""The store and the config together: what every action starts from."""

from dataclasses import dataclass

from storage.config import Config, data_folder, load_config
from storage.store.database import Store


@dataclass(frozen=True)
class Workspace:
    store: Store
    config: Config


def open_workspace(patience: float = 30) -> Workspace:
    """Finishes any operation that a crash interrupted."""
    workspace = Workspace(Store(data_folder() / "ninefold.db", patience), load_config())
    if workspace.store.query("SELECT 1 FROM operations WHERE NOT done"):
        from storage.actions.settle import recover

        recover(workspace)
    return workspace
