"""Prints install-configs that are a few random edits from valid ones, each with a judge's verdict.

Usage: install_configs.py SEED COUNT JUDGE...

The judge is a command. It gets a config on each line, and answers each with a line of JSON that has
`valid` and `fields`. docs/upstream.md says what it must run.
"""

import copy
import json
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

Config = dict[str, Any]
EDITS: dict[str, Any] = json.loads(Path(__file__).with_name("install_config_edits.json").read_text())


def places(config: Config, path: str, cloud: str, rng: random.Random) -> list[str]:
    """P is the platform, N the networking, O a pool of machines, and M its settings for the platform."""
    head, _, rest = path.partition(".")
    pool = rng.choice(["controlPlane", "compute.0", "compute.0", f"compute.{len(config['compute']) - 1}"])
    machine = rng.choice([f"{pool}.platform.{cloud}"] * 5 + [f"platform.{cloud}.defaultMachinePlatform"])
    start = {"P": f"platform.{cloud}", "N": "networking", "O": pool, "M": machine}.get(head, head)
    return [key for key in f"{start}.{rest}".split(".") if key]


def put(config: Config, keys: list[str], value: Any) -> None:
    """None removes the key. An edit whose place is gone does nothing."""
    node: Any = config
    for key in keys[:-1]:
        if isinstance(node, list) and key.isdigit() and int(key) < len(node):
            node = node[int(key)]
        elif isinstance(node, dict) and not key.isdigit():
            node = node.setdefault(key, {})
        else:
            return
    if isinstance(node, list) and keys[-1] == "+":
        node.append(copy.deepcopy(value))
    elif isinstance(node, dict) and value is None:
        node.pop(keys[-1], None)
    elif isinstance(node, dict) and keys[-1] != "+":
        node[keys[-1]] = copy.deepcopy(value)


def spots(node: Any, keys: list[str]) -> list[list[str]]:
    """The place of each value of a map, at any depth."""
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else []
    below = [spot for key, child in children for spot in spots(child, keys + [str(key)])]
    return below + ([keys] if keys and not keys[-1].isdigit() else [])


def edited(number: int, rng: random.Random) -> Config:
    cloud = rng.choice(sorted(EDITS["platforms"]))
    config: Config = copy.deepcopy(EDITS["base"]) | {"platform": {cloud: copy.deepcopy(EDITS["platforms"][cloud])}}
    config["metadata"] = {"name": rng.choice(["c"] * 40 + EDITS["names"]) + str(number)}
    own = EDITS[cloud] + (EDITS["addresses"] if cloud in ("vsphere", "openstack", "nutanix") else [])
    for _ in range(rng.choice([1, 1, 2, 2, 3])):
        # A group of edits belongs together, so that a rule is met as well as broken.
        group: dict[str, list[Any]] = rng.choice(rng.choice([EDITS["any"], own, own]))
        same_pool = rng.random()
        for path, values in group.items():
            keys = places(config, path, cloud, random.Random(same_pool))
            put(config, keys, values[0] if rng.random() < 0.55 else rng.choice(values))
    if rng.random() < 0.25:
        inner = [spot for spot in spots(config, []) if len(spot) > 1 and spot[-1] not in ("name", cloud)]
        put(config, rng.choice(inner), None)
    return config


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    configs = [edited(number, rng) for number in range(int(sys.argv[2]))]
    asked = "".join(json.dumps(config) + "\n" for config in configs)
    answers = subprocess.run(sys.argv[3:], input=asked, capture_output=True, text=True, check=True).stdout
    for config, answer in zip(configs, map(json.loads, answers.splitlines()), strict=True):
        print(json.dumps({"config": config, "valid": answer["valid"], "fields": answer["fields"] or []}))


if __name__ == "__main__":
    main()
