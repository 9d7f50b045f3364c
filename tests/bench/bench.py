"""Prints the tables of the manual. Those on recordings need EIT_DATA."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import daemon_bench
import eitlab_bench
import redn_bench
from accuracy import EXAMPLES, SCENES, Survey, correlate_with_authors, measure_wrong_sign
from well_accuracy import measure_wells


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path | None
    scratch: Path

    def recon(self, table: str) -> str:
        text = subprocess.check_output([self.build / "tests" / "recon_benchmark", table], text=True)
        print(text, end="")
        return text

    def offline(self) -> None:
        plain = next(row for row in self.recon("recipe").splitlines() if "plain" in row and "cpu" in row)
        recipe_s = float(plain.split("|")[-2])
        case = eitlab_bench.Case
        print(eitlab_bench.HEADER)
        cold_s, warm_s, row = eitlab_bench.measure(self.build / "bin" / "eitlab", case("default"))
        print(row)
        for other in (
            case("ten times as long", frames=2000),
            *(case(f"L = {count}", frequencies=count) for count in (1, 8, 16)),
            case("32 electrodes", electrodes=32),
            case("128 x 128", grid=128),
        ):
            print(eitlab_bench.measure(self.build / "bin" / "eitlab", other)[2])
        print(f"\nAgainst the plain recipe: cold {recipe_s / cold_s:,.0f} times, warm {recipe_s / warm_s:,.0f} times.")

    def run_daemon(self, *cases: daemon_bench.Case) -> None:
        print(daemon_bench.HEADER)
        for case in cases:
            print(daemon_bench.measure(self.build / "bin", case).row())

    def daemon(self) -> None:
        case = daemon_bench.Case
        self.run_daemon(
            case(seconds=20, rate=20),
            case(seconds=60, sensor=daemon_bench.read_sensor(EXAMPLES / "well-15mm.json")),
            *(case(seconds=20, frequencies=count) for count in (1, 8, 16)),
            case(seconds=20, electrodes=32),
            case(seconds=20, grid=128),
        )
        if self.data:
            self.run_daemon(
                case(seconds=11, rate=20, replay=self.data / "sciospec-tank/adjacent", frequencies_hz=(1e4,))
            )

    def sustained(self) -> None:
        self.run_daemon(daemon_bench.Case(seconds=600))

    def idle(self) -> None:
        well = daemon_bench.read_sensor(EXAMPLES / "well-15mm.json")
        self.run_daemon(daemon_bench.Case(seconds=290, rate=20, sensor=well, once_a_minute=True))

    def quality(self) -> None:
        self.recon("quality")
        if not self.data:
            return
        survey = Survey(self.build / "bin" / "eitlab", self.data, self.scratch)
        names = (*SCENES, "mixed", "spectral", "culture")
        print(f"| RIE / CC | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
        for method in ("linear", "live"):
            scenes = [survey.simulated(name, method=method) for name in names]
            print(f"| `{method}` | {' | '.join(f'{s.rie.mean():.3f} / {s.cc.mean():.3f}' for s in scenes)} |")
        print("\n| `culture` | Mean RIE | Worst CC | Summed contrast over the truth's |\n|---|---|---|---|")
        for imaging in ({}, {"warm_iterations": 4}, {"warm_iterations": 1}, {"warm_iterations": 0}):
            culture = survey.simulated("culture", **imaging)
            sums = culture.summed_contrast()
            label = "".join(f"{key} {value}" for key, value in imaging.items()) or "default"
            scores = f"{culture.rie.mean():.3f} | {culture.cc.min():.3f}"
            print(f"| {label} | {scores} | {sums.min():.2f} to {sums.max():.2f} |")
        well, kit4 = survey.simulated("well"), survey.kit4()
        misses = [target.miss for target in kit4]
        print(
            f"\nwell: worst miss {max(well.misses()):.3f} radii; summed contrast varies by {well.total_spread():.0%}."
        )
        print(f"KIT4: median miss {np.median(misses):.3f} radii, worst {max(misses):.3f}; ", end="")
        print(f"least contrast {min(target.contrast for target in kit4):.2f}.")
        print("KTC, by level:", ", ".join(f"{np.mean(survey.ktc(level)):.3f}" for level in range(1, 8)))
        for name, sign in (("zebrafish_realworld", 1), ("case2_sim", -1)):
            wrong_sum, wrong_peak = measure_wrong_sign(survey.image_maip(name)[0], sign)
            print(f"{name}: the wrong sign has {wrong_sum:.0%} of the sum and {wrong_peak:.0%} of the peak.")
        print(f"Three electrodes lifted: worst CC {min(survey.score_lifted(first) for first in range(1, 17)):.3f}.")

    def trends(self) -> None:
        subprocess.run([self.build / "tests" / "trends_report"], check=True)

    def spheroids(self) -> None:
        subprocess.run([self.build / "tests" / "spheroid_report"], check=True)
        if not self.data:
            return
        for kind in ("snapshot", "culture", "empty"):
            wells = measure_wells(self.build / "bin" / "eitlab", self.data, kind, self.scratch)
            false_count, misfit = sum(well.false_count for well in wells), max(well.max_misfit for well in wells)
            print(f"\n{kind}: {false_count} false; misfit at most {misfit:.2f}.")
            if kind == "empty":
                print(f"Summed magnitude at most {max(well.max_magnitude_mm2 for well in wells):.3f} mm2.")
                continue
            matches = [match for well in wells for match in well.matches]
            errors = abs(np.array([match.error for match in matches]))
            sds = np.array([match.diameter_sd_mm / match.true_diameter_mm for match in matches])
            drawn = [match for match in matches if match.true_diameter_mm >= 0.59]
            print(f"Worst position {max(match.distance_mm for match in matches):.2f} mm.")
            print(f"Diameter error: median {np.median(errors):.1%}; the worst {np.sort(errors)[-4:].round(3)}.")
            print(f"SD: median {np.median(sds):.1%}; the worst {np.sort(sds)[-4:].round(3)}.")
            print(f"Within 2 SD: {(errors < 2 * sds).sum()} of {len(matches)}.")
            print(f"Peak within {max(match.peak_distance_mm for match in drawn):.2f} mm.")
            print("Summed contrast:", np.sort([match.summed_contrast for match in drawn])[[0, 1, -2, -1]].round(2))
            if kind == "culture":
                print("Steps at the medium change:", [f"{well.get_medium_change_step():.1%}" for well in wells])

    def models(self) -> Path:
        """They are kept, so a second run goes on where the first stopped."""
        (self.build / "models").mkdir(exist_ok=True)
        return self.build / "models"

    def direct(self) -> None:
        if self.data:
            redn_bench.direct(self.build / "bin" / "eitlab", self.models(), self.data)

    def fluorescence(self) -> None:
        redn_bench.fluorescence(self.build / "bin" / "eitlab", self.models())

    def endurance(self) -> None:
        self.recon("endurance")

    def paper(self) -> None:
        if self.data:
            scene = Survey(self.build / "bin" / "eitlab", self.data, self.scratch).simulated("scene2", method="paper")
            print(f"`paper` on scene2: RIE {scene.rie[0]:.3f}, CC {scene.cc[0]:.3f}.")
            image = Survey(self.build / "bin" / "eitlab", self.data, self.scratch).image_maip(
                "case2_sim", method="paper"
            )
            print(f"`paper` on case2_sim: CC {correlate_with_authors(image, self.data):.3f} with the authors' image.")


def main() -> None:
    # Each of these is NAME_bench.py, which takes the build folder.
    scripts = ["export", "parts", "plate", "reanalysis", "recording", "release", "replug", "service", "soak", "web"]
    tables = ["offline", "quality", "daemon", "endurance", "paper", "sustained", "idle", "spheroids", "trends"]
    tables += ["direct", "fluorescence", *scripts]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("tables", nargs="*", choices=tables, help="by default all but service; over an hour")
    options = parser.parse_args()
    data = os.environ.get("EIT_DATA")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        bench = Bench(options.build.resolve(), Path(data).resolve() if data else None, Path(scratch))
        for table in options.tables or [name for name in tables if name != "service"]:
            print(f"\n## {table}\n")
            if table in scripts:
                script = Path(__file__).with_name(f"{table}_bench.py")
                subprocess.run([sys.executable, script, bench.build], check=True)
            else:
                getattr(bench, table)()


if __name__ == "__main__":
    main()
