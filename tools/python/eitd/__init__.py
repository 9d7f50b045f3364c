"""Recordings, the forward model, reconstruction and a client of the eitd daemon. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eitd._core import InputError as InputError
    from eitd._core import __version__ as __version__
    from eitd.client import Client as Client
    from eitd.client import Message as Message
    from eitd.client import RequestError as RequestError
    from eitd.client import Subscription as Subscription
    from eitd.experiment import Experiment as Experiment
    from eitd.inputs import InputOptions as InputOptions
    from eitd.inputs import open_voltages as open_voltages
    from eitd.layout import Layout as Layout
    from eitd.model import ForwardModel as ForwardModel
    from eitd.model import Inclusion as Inclusion
    from eitd.model import Mesh as Mesh
    from eitd.offline import LinearProblem as LinearProblem
    from eitd.offline import Reconstruction as Reconstruction
    from eitd.offline import linearize as linearize
    from eitd.offline import reconstruct as reconstruct
    from eitd.pipeline import ImageSet as ImageSet
    from eitd.pipeline import Pipeline as Pipeline
    from eitd.plate import Plate as Plate
    from eitd.plate import open_experiment as open_experiment
    from eitd.scores import score as score
    from eitd.sensor import Sensor as Sensor
else:
    # Modules load on first use, so that a subscriber does not wait for xarray and pandas.
    _NAMES_BY_MODULE = {
        "_core": ["InputError", "__version__"],
        "client": ["Client", "Message", "RequestError", "Subscription"],
        "experiment": ["Experiment"],
        "inputs": ["InputOptions", "open_voltages"],
        "layout": ["Layout"],
        "model": ["ForwardModel", "Inclusion", "Mesh"],
        "offline": ["LinearProblem", "Reconstruction", "linearize", "reconstruct"],
        "pipeline": ["ImageSet", "Pipeline"],
        "plate": ["Plate", "open_experiment"],
        "scores": ["score"],
        "sensor": ["Sensor"],
    }
    __all__ = sorted(name for names in _NAMES_BY_MODULE.values() for name in names)

    def __getattr__(name):
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"eitd.{module}"), name)
        raise AttributeError(f"module 'eitd' has no attribute {name!r}")

    def __dir__():
        return __all__
