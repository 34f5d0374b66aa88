"""An external target that keeps copies of a command running on this machine.

For virtual machines, replace Pool with calls to their API.

  processes.py 127.0.0.1:7413 NAMESPACE ID COMMAND...
  tideline run --external-target processes=127.0.0.1:7413
"""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
from tideline.v1 import external_target_pb2, external_target_pb2_grpc


class Pool:
    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.running: list[subprocess.Popen] = []
        self.stopping: list[subprocess.Popen] = []

    def count(self) -> int:
        """A process that has ended no longer counts, so Tideline asks for another."""
        self.running = [process for process in self.running if process.poll() is None]
        self.stopping = [process for process in self.stopping if process.poll() is None]
        return len(self.running)

    def resize(self, count: int) -> None:
        while len(self.running) < count:
            self.running.append(subprocess.Popen(self.command))
        while len(self.running) > count:
            self.stopping.append(self.running.pop())
            self.stopping[-1].terminate()


class Target(external_target_pb2_grpc.ExternalTargetServiceServicer):
    def __init__(self, namespace: str, pool_id: str, pool: Pool) -> None:
        self.namespace, self.pool_id, self.pool = namespace, pool_id, pool

    def check(self, request, context) -> None:
        # An Autoscaler in any namespace may name this service, so keeping tenants apart is its job.
        if request.namespace != self.namespace:
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "this namespace may not use these processes")
        if request.id != self.pool_id:
            context.abort(grpc.StatusCode.NOT_FOUND, f'there is no pool "{request.id}"')

    def GetCount(self, request, context):
        self.check(request, context)
        return external_target_pb2.GetCountResponse(count=self.pool.count())

    def SetCount(self, request, context):
        self.check(request, context)
        # Already being at `to` is a success: the call may be a repeat. "from" is a keyword in Python.
        if self.pool.count() not in (getattr(request, "from"), request.to):
            context.abort(grpc.StatusCode.ABORTED, "the count has changed")
        self.pool.resize(request.to)
        return external_target_pb2.SetCountResponse()


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    address, namespace, pool_id, *command = sys.argv[1:]
    pool = Pool(command)
    # One thread, so that no call comes between another's check and its change.
    server = grpc.server(ThreadPoolExecutor(1))
    external_target_pb2_grpc.add_ExternalTargetServiceServicer_to_server(Target(namespace, pool_id, pool), server)
    server.add_insecure_port(address)
    server.start()

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    stop.wait()
    server.stop(grace=1).wait()
    pool.resize(0)
