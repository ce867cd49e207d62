"""Prints objects of Kubernetes' own kinds in random states, one on each line.

Usage: workloads.py SEED COUNT

docs/upstream.md says how kstatus's verdicts on them are recorded.
"""

import json
import random
import sys
from typing import Any

Fields = dict[str, Any]
REPLICAS = ["replicas", "readyReplicas", "updatedReplicas", "availableReplicas", "currentReplicas", "fullyLabeledReplicas"]
DAEMONS = ["desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"]
KINDS = {
    "apps/v1": ["Deployment", "Deployment", "StatefulSet", "StatefulSet", "DaemonSet", "ReplicaSet"],
    "v1": ["Pod", "Pod", "Service", "PersistentVolumeClaim", "Namespace"],
    "batch/v1": ["Job", "CronJob"],
    "policy/v1": ["PodDisruptionBudget"],
    "apiextensions.k8s.io/v1": ["CustomResourceDefinition"],
}


def conditions(rng: random.Random, *choices: list[str]) -> list[Fields]:
    """One of each list, written TYPE/STATUS/REASON. An empty choice is no condition."""
    picked = [rng.choice(choice) for choice in choices]
    return [dict(zip(["type", "status", "reason"], text.split("/"))) for text in picked if text]


def counts(rng: random.Random, keys: list[str], wanted: int) -> Fields:
    return {key: max(0, wanted + rng.choice([0] * 12 + [-1, 1])) for key in keys if rng.random() < 0.97}


def spec_and_status(rng: random.Random, kind: str) -> tuple[Fields, Fields]:
    wanted = rng.choice([0, 1, 1, 3])
    spec: Fields = {} if wanted == 1 and rng.random() < 0.5 else {"replicas": wanted}
    status = counts(rng, DAEMONS if kind == "DaemonSet" else REPLICAS, wanted)
    failure = [""] * 6 + ["ReplicaFailure/True/FailedCreate"]
    match kind:
        case "Deployment":
            spec |= rng.choice([{}, {"progressDeadlineSeconds": 600}, {"progressDeadlineSeconds": 2**31 - 1}])
            progress = ["True/NewReplicaSetAvailable"] * 4 + ["True/ReplicaSetUpdated", "Unknown/DeploymentPaused"]
            progress += ["False/ProgressDeadlineExceeded", "False/ReplicaSetCreateError"]
            available = ["Available/True"] * 6 + ["Available/False", ""]
            status["conditions"] = conditions(rng, [f"Progressing/{it}" for it in progress] + [""], available, failure)
        case "ReplicaSet":
            status["conditions"] = conditions(rng, failure)
        case "StatefulSet":
            partitioned = [{"rollingUpdate": {"partition": kept}} for kept in (0, 1, 5)]
            spec["updateStrategy"] = rng.choice([{}, {}, {"type": "OnDelete"}, *partitioned])
            status |= {"currentRevision": "a", "updateRevision": rng.choice("aab")}
        case "Pod":
            state = rng.choice([{}, {"waiting": {"reason": "CrashLoopBackOff"}}, {"waiting": {"reason": "ErrImagePull"}}])
            scheduled = ["", "PodScheduled/True", "PodScheduled/False/Unschedulable", "PodScheduled/False/SchedulingGated"]
            return {}, {
                "phase": rng.choice(["", "Pending", "Pending", "Running", "Running", "Succeeded", "Failed"]),
                "conditions": conditions(rng, ["", "Ready/True", "Ready/False"], scheduled),
                "containerStatuses": [{"name": "c", "state": state}],
            }
        case "Service":
            return {"type": rng.choice(["ClusterIP", "LoadBalancer"]), "clusterIP": rng.choice(["", "10.0.0.1"])}, {}
        case "PersistentVolumeClaim":
            return {}, {"phase": rng.choice(["Pending", "Bound", "Lost"])}
        case "Job":
            ends = conditions(rng, ["", "Complete/True", "Complete/False", "Failed/True/BackoffLimitExceeded"])
            return {}, {"conditions": ends} | rng.choice([{}, {"startTime": "2020-01-01T00:00:00Z"}])
        case "CustomResourceDefinition":
            states = [[], ["NamesAccepted/False/Conflict", "Established/False/NotAccepted"]]
            states += [["NamesAccepted/True", f"Established/{it}"] for it in ("True", "False/Installing", "False/Broken")]
            return {}, {"conditions": conditions(rng, *([it] for it in rng.choice(states)))}
    return spec, status


def main() -> None:
    rng = random.Random(int(sys.argv[1]))
    kinds = [(version, kind) for version, names in KINDS.items() for kind in names]
    for _ in range(int(sys.argv[2])):
        version, kind = rng.choice(kinds)
        spec, status = spec_and_status(rng, kind)
        status |= rng.choice([{"observedGeneration": 2}] * 12 + [{"observedGeneration": 1}, {}])
        metadata = {"name": "a", "generation": 2, "creationTimestamp": rng.choice(["2020", "2999"]) + "-01-01T00:00:00Z"}
        if rng.random() < 0.02:
            metadata["deletionTimestamp"] = "2021-01-01T00:00:00Z"
        print(json.dumps({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status}))


if __name__ == "__main__":
    main()
