"""A plate's recording, and the function that opens either kind."""

import os
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import pandas as pd

from eitd import _core
from eitd.experiment import Experiment, Recording
from eitd.labels import make_table


class Plate(Mapping[str, Experiment]):
    """An Experiment for each well, by name. Its tables join those of all wells, with the plate map's columns."""

    def __init__(self, path: Path, plate_map: pd.DataFrame) -> None:
        self.path = path
        self.plate_map = plate_map
        self._experiments: dict[str, Experiment | None] = {}
        for well in plate_map["well"]:
            if any((path / well).glob("*.h5")):
                self._experiments[well] = None
            else:
                warnings.warn(f"{path / well} holds no recording, so well {well} is left out.", stacklevel=3)

    def __getitem__(self, well: str) -> Experiment:
        experiment = self._experiments[well] or Experiment(Recording(self.path / well))
        self._experiments[well] = experiment
        return experiment

    def __iter__(self) -> Iterator[str]:
        return iter(self._experiments)

    def __len__(self) -> int:
        return len(self._experiments)

    def __repr__(self) -> str:
        return f"<Plate of wells {', '.join(self)} in {self.path}>"

    @cached_property
    def trends(self) -> pd.DataFrame:
        return self._join_wells("trends")

    @cached_property
    def spheroids(self) -> pd.DataFrame:
        return self._join_wells("spheroids")

    @cached_property
    def events(self) -> pd.DataFrame:
        return self._join_wells("events")

    @cached_property
    def marks(self) -> pd.DataFrame:
        """A mark for several wells has a row for each."""
        return self._join_wells("marks")

    def _join_wells(self, table_name: str) -> pd.DataFrame:
        if not self:
            raise _core.InputError(f"No well of {self.path} has a recording.")
        tables = [getattr(experiment, table_name).assign(well=well) for well, experiment in self.items()]
        return self.plate_map.merge(pd.concat([table for table in tables if len(table)] or tables), on="well")


def open_experiment(path: str | os.PathLike[str]) -> Experiment | Plate:
    """Opens a recording, an experiment's directory or a plate's, read-only. A daemon may still be writing it."""
    # A lazy read may follow a change of the working directory.
    full_path = Path(path).expanduser().absolute()
    if full_path.is_file() and full_path.suffix.lower() != ".h5" and not _core.holds_recording(os.fspath(full_path)):
        raise _core.InputError(f"{full_path} is not a recording of eitd. open_voltages() reads other inputs.")
    plate_map = _core.read_plate_map(os.fspath(full_path)) if full_path.is_dir() else None
    return Experiment(Recording(full_path)) if plate_map is None else Plate(full_path, make_table(plate_map))
