"""Catches up with a running experiment, and then follows it. Needs the package eitd; see docs/python.md.

Usage: late_joiner.py ENDPOINT REQUEST_ENDPOINT [SERVER_KEY KEY_FILE]
"""

import sys

import eitd


def main(endpoint: str, request_endpoint: str, server_key: str = "", key_file: str = "") -> None:
    client = eitd.Client(endpoint, request_endpoint, server_key=server_key, key_file=key_file)
    wells = client.request("status").header.get("wells")
    keys = {"well": wells[0]["well"]} if wells else {}  # On a plate, the first well.
    with client.subscribe("image", **keys) as images:
        diameter_mm = client.request("settings", **keys)["sensor"]["diameter_mm"]
        print(f"The sensor is {diameter_mm:g} mm wide, and covers {client.request('mask', **keys).array.sum()} pixels.")
        for region in client.request("trends", points=100, **keys)["regions"]:
            print(f"{region['name']} so far: {len(region['elapsed_s'])} points")
        for image in images:
            print(f"frame {image['frame']}: from {image.array.min():+.3f} to {image.array.max():+.3f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
