"""A decider for sharded workloads, whose count is a power of two.

It follows perReplica, the bounds and a pause. It has no windows, cooldown, schedules or reservations.

  decider.py 127.0.0.1:7412
  tideline run --register-decider powers-of-two=127.0.0.1:7412
"""

import math
import sys
from concurrent.futures import ThreadPoolExecutor

import grpc
from tideline.v1 import decider_pb2, decider_pb2_grpc
from tideline.v1.evaluation_pb2 import Reason
from tideline.v1.replicas_pb2 import ReplicaQuestion


def decide(question: ReplicaQuestion) -> list[Reason]:
    """The steps that lead to a count. The last one has it."""
    policy, seen = question.policy, question.observation
    values = {reading.signal: reading.value for reading in seen.readings if reading.HasField("value")}
    needs = [values[one.name] / (one.per_replica or 1) for one in policy.signals if one.name in values]
    needed = math.ceil(min(max(needs, default=0), policy.max_replicas))
    count = 1 << (needed - 1).bit_length() if needed > 0 else 0
    steps = [Reason(code="PowerOfTwo", message=f"{needed} needed, which rounds up to {count}", to=count)]

    # Unknown is not zero.
    if count < seen.replicas and (seen.stale or len(needs) < len(policy.signals)):
        steps.append(Reason(code="SignalUnknown", message="nothing shrinks while demand is unknown", to=seen.replicas))
    bounded = min(max(steps[-1].to, policy.min_replicas), policy.max_replicas)
    if bounded != steps[-1].to:
        steps.append(Reason(code="Bounds", message=f"the bounds allow {bounded}", to=bounded))
    if policy.HasField("pause"):
        pinned = policy.pause.replicas if policy.pause.HasField("replicas") else seen.replicas
        steps.append(Reason(code="Paused", message=f"it is paused at {pinned}", to=pinned))
    return steps


def answer(question: decider_pb2.Question) -> decider_pb2.Answer:
    if not question.HasField("replicas"):
        failure = {"code": "InvalidArgument", "message": "this decider answers only for Autoscalers"}
        return decider_pb2.Answer(id=question.id, failure=failure)
    steps = decide(question.replicas)
    return decider_pb2.Answer(id=question.id, reasons=steps, replicas={"replicas": steps[-1].to})


class Decider(decider_pb2_grpc.DeciderServiceServicer):
    def Decide(self, request, context):
        return decider_pb2.DecideResponse(answers=map(answer, request.questions))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    server = grpc.server(ThreadPoolExecutor(4))
    decider_pb2_grpc.add_DeciderServiceServicer_to_server(Decider(), server)
    server.add_insecure_port(sys.argv[1])
    server.start()
    server.wait_for_termination()
