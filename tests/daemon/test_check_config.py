"""eitd --check-config."""

import subprocess

import pytest
import zmq


def check_config(rig):
    command = [rig.bin_dir / "eitd", "--config", rig.config(), "--check-config"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert [path.name for path in rig.folder.iterdir()] == ["settings.json"]
    return result


def test_valid_settings_need_no_instrument_and_create_no_state(rig):
    result = check_config(rig)
    assert (result.returncode, result.stdout) == (0, f"{rig.config()} is valid.\n")


@pytest.mark.parametrize(
    ("section", "values", "expected"),
    [
        ("imaging", {"metod": "live"}, "metod"),
        ("imaging", {"method": "direct", "model_file": "absent.model"}, "absent.model"),
        ("curve", {"key_file": "absent.key", "viewers": [zmq.curve_keypair()[0].decode()]}, "absent.key"),
        ("web", {"listen": "127.0.0.1:8080", "token_file": "absent.token"}, "absent.token"),
    ],
)
def test_invalid_settings_and_missing_files_are_named(rig, section, values, expected):
    rig.settings[section] = values
    result = check_config(rig)
    assert result.returncode == 2
    assert expected in result.stderr
