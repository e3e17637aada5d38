"""The methods of `explain`. A new one is a module like `acter`, and a line in `METHODS`."""

from types import ModuleType

from explainers.app.methods import acter

METHODS: dict[str, ModuleType] = {
    "acter": acter,
}
