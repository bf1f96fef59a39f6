"""Finds this job's own executor processes, to interrupt a statement that runs on them."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil


def executors(spark):
    """Those of this application, among the descendants of the test that started it."""
    driver = psutil.Process(spark._jvm.java.lang.ProcessHandle.current().pid())
    wanted = {"--executor-id", spark.sparkContext.applicationId}
    found = []
    for process in driver.parent().children(recursive=True):
        with suppress(psutil.Error):
            if wanted <= set(process.cmdline()):
                found.append(process)
    return found


def one_that_writes(processes, suffix="-serac.parquet"):
    for process in processes:
        with suppress(psutil.Error):
            files = process.open_files()
            if any(file.path.endswith(suffix) and file.mode != "r" for file in files):
                return process
    return None


def interrupt(spark, statement, find_victim, harm):
    """Runs a statement, harms the first executor that is found during it, and returns that."""
    with ThreadPoolExecutor() as pool:
        running = pool.submit(spark.sql, statement)
        while not (victim := find_victim()):
            assert not running.done(), f"no executor was found in time: {running.exception()}"
            time.sleep(0.005)
        harm(victim)
        running.result()
    return victim
