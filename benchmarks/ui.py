"""Launch a cutoff of RECSYS_PROJECT as the UI's button does, and print the seconds until its run has ended."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

import dagster as dg
from dagster_graphql import DagsterGraphQLClient
from harness import RECSYS

from recsys_dagster.orchestration.automation import CUTOFF_JOB
from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.workspace import open_workspace

HOST = "127.0.0.1"
SETTLING_SECONDS = 10  # the daemon starts beside the server, and users click later than that


def seconds_of_run(port: int, cutoff: str, instance: dg.DagsterInstance) -> float:
    client, start = DagsterGraphQLClient(HOST, port), time.time()
    run_id = client.submit_job_execution(CUTOFF_JOB, tags={"dagster/partition": cutoff})
    while not (record := instance.get_run_record_by_id(run_id)).dagster_run.is_finished:
        time.sleep(0.5)
    if not record.dagster_run.is_success:
        sys.exit(f"The run of {cutoff} failed.")
    return record.end_time - start


def wait_for_server(server: subprocess.Popen, port: int) -> None:
    while server.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
            return time.sleep(SETTLING_SECONDS)
        time.sleep(0.5)
    sys.exit("The UI did not start.")


def main(*cutoffs: str) -> None:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([RECSYS, "ui", "--host", HOST, "--port", str(port)], stdout=sys.stderr) as server:
        try:
            wait_for_server(server, port)
            with open_instance(open_workspace().store) as instance:
                print(*(seconds_of_run(port, cutoff, instance) for cutoff in cutoffs))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
