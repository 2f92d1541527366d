"""A Dask cluster on loopback."""

from contextlib import contextmanager

import distributed


@contextmanager
def local_cluster(**settings):
    loopback = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(host="127.0.0.1", **loopback, **settings) as cluster,
        distributed.Client(cluster, set_as_default=False) as scheduler,
    ):
        yield scheduler
