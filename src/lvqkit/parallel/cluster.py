"""Run the resampling loops on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import PackageNotFoundError, version

from joblib import effective_n_jobs, parallel_config

from lvqkit import __version__
from lvqkit._base.errors import InputError
from lvqkit._base.notes import Note

_CONNECT_SECONDS = 3  # to wait for the scheduler
_WORKER_SECONDS = 15  # to wait for its first worker


@contextmanager
def on_cluster(address: str, jobs: int) -> Iterator[None]:
    """Send the parallel loops to the scheduler at an address or, for "local", to a new cluster of `jobs` workers."""
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        remedy = 'In lvqkit\'s folder, run: pip install ".[dask]"'
        raise InputError(Note("no_dask", "{@scheduler} needs the extra 'dask'.", remedy)) from None
    with ExitStack() as stack:
        if address == "local":
            cluster = LocalCluster(
                n_workers=effective_n_jobs(jobs),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
            address = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError):
            remedy = "Check the address (tcp://HOST:PORT) and that it is running, or use {@scheduler=local}."
            raise InputError(Note("no_cluster", "No Dask scheduler answers at {at}.", remedy, at=address)) from None
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            installed = set(client.run(version, "lvqkit").values())
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start some with: dask worker {address}") from None
        except PackageNotFoundError:
            installed = set()
        if installed != {__version__}:
            raise InputError(f"Not every worker has lvqkit {__version__}. Install it there, and restart the workers.")
        try:
            with parallel_config(backend="dask", client=client):
                yield
        except KilledWorker:
            raise InputError("Several workers died on the same task. Give them more memory.") from None
