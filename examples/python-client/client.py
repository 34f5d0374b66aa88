"""Calls Tideline from Python. docs/api.md says how to generate the tideline.v1 package.

  client.py decide  DECIDER  BACKLOG
  client.py drive   OBSERVER NAMESPACE AUTOSCALER
"""

import json
import os
import sys
import time

import grpc
from tideline.v1 import decider_pb2, decider_pb2_grpc, observer_pb2, observer_pb2_grpc

TIMEOUT_S = 10


def decide(address: str, backlog: str) -> None:
    """Asks how many replicas a backlog needs. This takes no cluster."""
    decider = decider_pb2_grpc.DeciderServiceStub(grpc.insecure_channel(address))
    question = {
        "policy": {"max_replicas": 100, "signals": [{"name": "queue", "per_replica": 5}]},
        "observation": {
            "replicas": 1,
            "readings": [{"signal": "queue", "value": float(backlog), "read_at_ms": time.time() * 1000}],
        },
        # From the second question on, also pass "state": answer.replicas.state, so that windows and cooldowns work.
    }
    (answer,) = decider.Decide(decider_pb2.DecideRequest(questions=[{"replicas": question}]), timeout=TIMEOUT_S).answers
    print(f"{answer.replicas.replicas} replicas: " + "; ".join(reason.message for reason in answer.reasons))


def connect(address: str) -> grpc.Channel:
    """An installed observer has TLS and wants a Kubernetes token. One from `tideline run` has neither."""
    if "TIDELINE_OBSERVER_CA" not in os.environ:
        return grpc.insecure_channel(address)
    with open(os.environ["TIDELINE_OBSERVER_CA"], "rb") as ca:
        credentials = grpc.composite_channel_credentials(
            grpc.ssl_channel_credentials(ca.read()),
            grpc.access_token_call_credentials(os.environ["TIDELINE_TOKEN"]),
        )
    return grpc.secure_channel(address, credentials, [("grpc.ssl_target_name_override", "tideline-observer")])


def drive(address: str, namespace: str, name: str) -> None:
    """Pushes a value, reads it back, reserves capacity, and follows the decisions. See autoscaler.yaml."""
    observer = observer_pb2_grpc.ObserverServiceStub(connect(address))
    decisions = observer.WatchDecisions(observer_pb2.WatchDecisionsRequest(namespace=namespace, name=name), timeout=120)

    def wait_for(replicas: int) -> None:
        latest = next(one.policy.latest for one in decisions if one.policy.latest.to == replicas)
        print(f"{latest.to} replicas: {latest.reasons[-1].message}")

    # Headers come once the stream is open, so no decision after this is missed.
    decisions.initial_metadata()

    value = {"namespace": namespace, "name": "sessions", "value": 30}
    observer.PushValues(observer_pb2.PushValuesRequest(values=[value]), timeout=TIMEOUT_S)
    wait_for(3)

    source = json.dumps({"push": {"name": "sessions"}})
    read = observer.ReadSource(observer_pb2.ReadSourceRequest(namespace=namespace, source_json=source), timeout=TIMEOUT_S)
    print(f"the source reads {read.reading.value:g}")

    which = {"namespace": namespace, "autoscaler": name, "id": "launch"}
    promise = {**which, "replicas": 4, "expires_at_ms": (time.time() + 600) * 1000}
    observer.Reserve(observer_pb2.ReserveRequest(reservations=[promise]), timeout=TIMEOUT_S)
    wait_for(7)
    observer.Release(observer_pb2.ReleaseRequest(releases=[which]), timeout=TIMEOUT_S)
    wait_for(3)
    decisions.cancel()


if __name__ == "__main__":
    command = {("decide", 4): decide, ("drive", 5): drive}.get(("".join(sys.argv[1:2]), len(sys.argv)))
    if command is None:
        sys.exit(__doc__)
    try:
        command(*sys.argv[2:])
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
