"""Trains the networks, and prints the figures of docs/fluorescence.md and docs/direct.md."""

import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from accuracy import EXAMPLES, SCENES, Array, Survey

NETWORKS = ("map-redn", "plain")
QUICK = {"cold_iterations": 150}
METHODS: dict[str, tuple[bool, dict[str, object]]] = {
    "`direct`": (True, {"method": "direct"}),
    "`live` from `direct`": (True, {}),
    "`live`": (False, {}),
    "`live` from `direct`, 150 iterations": (True, {**QUICK}),
    "`live`, 150 iterations": (False, {**QUICK}),
    "`linear`": (False, {"method": "linear"}),
}


def run(*words: object) -> None:
    sys.stdout.flush()
    subprocess.run([str(word) for word in words], check=True)


def fluorescence(eitlab: Path, folder: Path) -> None:
    models: list[object] = []
    for network in NETWORKS:
        models += ["--model", folder / f"{network}.model"]
        run(eitlab, "fmt", "train", "--network", network, "--output", models[-1])
    for name, options in (("mixed", []), ("pairs", ["--pairs"])):
        run(eitlab, "fmt", "simulate", "--output", folder / f"{name}.h5", *options)
        run(eitlab, "fmt", "evaluate", folder / f"{name}.h5", *models, "--png", folder / f"{name}.png")


@dataclass(frozen=True)
class Contender(Survey):
    """Images everything with one method. Each folder of data has a model of its own."""

    with_model: bool
    imaging: dict[str, object]

    def images(self, source: Path, settings: Path, reference: Path | None = None, **imaging: object) -> Array:
        plain = self.scratch / "plain.json"
        plain.write_text(re.sub(r"(?m)^//.*$", "", settings.read_text()))
        if self.with_model:
            imaging["model_file"] = str(self.scratch / f"{source.parent.name}.model")
        return super().images(source, plain, reference, **self.imaging, **imaging)


def direct(eitlab: Path, folder: Path, data: Path) -> None:
    for source, settings in (
        (data / "simulated" / "empty", data / "simulated" / "time.json"),
        (data / "kit4" / "datamat_1_0.mat", EXAMPLES / "kit4.json"),
        (data / "ktc2023" / "ref.mat", EXAMPLES / "ktc2023.json"),
    ):
        run(eitlab, "train", source, "--config", settings, "--output", folder / f"{source.parent.name}.model")

    scenes = (*SCENES, "mixed", "spectral", "culture")
    simulated = [f"| RIE / CC | {' | '.join(scenes)} |", "|---" * (len(scenes) + 1) + "|"]
    tanks = ["| | KIT4: found | Median miss | Worst miss | KTC: each target | Mean |", "|---" * 6 + "|"]
    for name, (with_model, imaging) in METHODS.items():
        contender = Contender(eitlab, data, folder, with_model, imaging)
        scores = [contender.simulated(scene) for scene in scenes]
        simulated.append(f"| {name} | {' | '.join(f'{s.rie.mean():.2f} / {s.cc.mean():.3f}' for s in scores)} |")
        misses, ktc = [target.miss for target in contender.kit4()], contender.ktc()
        tanks.append(
            f"| {name} | {sum(miss < 0.15 for miss in misses)} of {len(misses)} | {statistics.median(misses):.3f} "
            f"| {max(misses):.3f} | {', '.join(f'{score:.2f}' for score in ktc)} | {statistics.mean(ktc):.3f} |"
        )
    print("\n".join([*simulated, "", *tanks]))
