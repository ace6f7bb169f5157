"""The command as a process: pipes, signals, terminals, a full device, and memory."""

import gzip
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import contains
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from tests.support.paths import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and signals")

MANY_QUERIES = b"2.5,210\n" * 50_000
PREDICTIONS = b"name,height,mass,prediction\nTom,210,2.5,cat\nRex,110,8,dog\n"


def start_python(*arguments, **streams):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "LC_ALL": "C", "PYTHONUTF8": "0"}
    environment.pop("PYTHONUNBUFFERED", None)
    streams = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **streams}
    return subprocess.Popen([sys.executable, *arguments], env=environment, **streams)


def start_command(line, package="accel", **streams):
    return start_python("-m", package, *line.split(), **streams)


@pytest.fixture
def model_file(working_directory):
    assert start_command("fit pets.csv -k 1 -o model").communicate()[0] == b""


@pytest.mark.parametrize("package", ["reference", "accel"])
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_standard_input_is_a_table_and_output_is_utf_8(working_directory, package, compress):
    table = "mass,kind\n1,chât\n9,狗\n".encode()
    out, _ = start_command("predict - queries.csv", package).communicate(compress(table))
    assert out.decode().splitlines()[1:] == ["Tom,210,2.5,chât", "Rex,110,8,狗"]


@pytest.mark.parametrize("is_built", [True, False])
def test_the_console_script_falls_back_with_one_line(is_built):
    script = "from reference._launcher import launch_command; launch_command()"
    hide_accel = "" if is_built else "import sys; sys.modules['accel'] = None; "
    process = start_python("-c", hide_accel + script, "demo", "k-matters", "-o", os.devnull)
    out, err = process.communicate()
    notice = b"" if is_built else b"knn: accel was not built, so the slower reference is used\n"
    assert (process.returncode, err) == (0, notice) and b"k = 5: square" in out


def test_reference_runs_without_accel_or_any_installed_package(working_directory):
    script = (
        "import sys, reference, reference._cli as c;"
        "c.run_command(reference, 'plot regions pets.csv -k 1 -o a.svg'.split());"
        "print('accel' in sys.modules)"
    )
    assert start_python("-S", "-c", script).communicate()[0] == b"False\n"
    assert Path("a.svg").exists()


def test_broken_pipe_exits_silently(model_file):
    Path("many.csv").write_bytes(MANY_QUERIES)
    with start_command("predict model many.csv") as process:
        assert process.stdout.readline() == b"mass,height,prediction\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_signal_exits_silently_and_preserves_the_output_file(model_file, working_directory, name):
    number = getattr(signal, name)
    Path("out.csv").write_text("original")
    before = set(working_directory.iterdir())
    reset_handler = partial(signal.signal, number, signal.SIG_DFL)  # The parent may ignore it.
    with start_command("predict model - -o out.csv", preexec_fn=reset_handler) as process:
        process.stdin.write(MANY_QUERIES * 3)  # Returns only once most of it has been read.
        process.stdin.flush()
        assert set(working_directory.iterdir()) > before
        process.send_signal(number)
        assert (process.wait(), process.stderr.read()) == (128 + number, b"")
    assert (Path("out.csv").read_text(), set(working_directory.iterdir())) == ("original", before)


def test_sighup_stays_ignored_under_nohup(model_file):
    ignore_sighup = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    with start_command("predict model - -o out.csv", preexec_fn=ignore_sighup) as process:
        process.stdin.write(MANY_QUERIES * 3)
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, Path("out.csv").read_text().count("cat")) == (0, 150_000)


@pytest.mark.parametrize("path", ["/dev/fd/1", "/proc/self/fd/1", "/dev/stderr", "link"])
def test_output_to_a_file_descriptor_appends(model_file, path):
    os.symlink("/dev/stdout", "link")
    Path("log").write_bytes(b"original\n")
    with open("log", "ab") as log:
        start_command(f"predict model queries.csv -o {path}", stdout=log, stderr=log).communicate()
    assert Path("log").read_bytes() == b"original\n" + PREDICTIONS


def test_overwritten_file_keeps_its_owner_and_mode(model_file):
    owner = (
        (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups() or [os.getegid()]))
    )
    os.chown("model", *owner)
    os.chmod("model", 0o640)
    start_command("fit blobs.csv -k 1 -o model").communicate()
    status = os.stat("model")
    assert b'"mass"' not in Path("model").read_bytes()  # It has the columns of blobs.csv now.
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)


@pytest.mark.parametrize(
    ("descriptor", "arguments", "expected"),
    [
        (0, "model -", (1, b"", b"knn: standard input is closed\n")),
        (0, "model queries.csv", (0, PREDICTIONS, b"")),
        (1, "model queries.csv", (1, b"", b"knn: standard output is closed\n")),
        (1, "model queries.csv -o out.csv", (0, b"", b"")),
        (2, "pets.csv queries.csv", (0, PREDICTIONS, b"")),
        (2, "model absent.csv", (1, b"", b"")),
    ],
)
def test_closed_stream_gives_one_line_or_the_results(model_file, descriptor, arguments, expected):
    process = start_command(f"predict {arguments}", preexec_fn=partial(os.close, descriptor))
    out, err = process.communicate()
    assert (process.returncode, out, err) == expected


def test_unwritable_standard_error_does_not_lose_the_results(working_directory):
    with open("/dev/full", "wb") as device:
        process = start_command("predict pets.csv queries.csv", stderr=device)
        assert (process.communicate()[0], process.returncode) == (PREDICTIONS, 0)


@pytest.mark.parametrize("option", ["", "-o /dev/fd/1"])
def test_predict_escapes_control_characters_only_on_a_terminal(working_directory, option):
    Path("a.csv").write_text("mass,kind\n1,\x1b[31ma\n9,b\n")
    line = f"predict a.csv queries.csv -k 1 {option}"
    assert b",\x1b[31ma\n" in start_command(line).communicate()[0]
    controller, terminal = os.openpty()
    start_command(line, stdout=terminal).communicate()
    output = os.read(controller, 1000)
    os.close(terminal)
    os.close(controller)
    assert rb"\x1b[31ma" in output and b"\x1b" not in output


def test_full_disk_prints_one_line(model_file):
    full = b"No space left on device\n"
    with open("/dev/full", "wb") as device:
        process = start_command("predict model queries.csv", stdout=device)
        assert (process.communicate()[1], process.returncode) == (b"knn: " + full, 1)


def test_redirected_input_is_not_overwritten(model_file):
    with open("queries.csv", "rb") as source, open("queries.csv", "ab") as destination:
        reading = start_command("predict model - -o queries.csv", stdin=source)
        appending = start_command("predict model queries.csv", stdout=destination)
        assert all(
            b"would overwrite" in process.communicate()[1] for process in (reading, appending)
        )


def test_progress_shows_on_a_terminal(model_file):
    controller, terminal = os.openpty()
    with start_command("predict model -", stdout=DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(MANY_QUERIES * 2)
        process.stdin.flush()
        output = b""
        while b"rows processed" not in output:
            output += os.read(controller, 1000)
    os.close(controller)
    assert process.returncode == 0 and b"\n" not in output


def measure_peak_memory(line, stdin=b""):
    script = (
        f"import accel, reference._cli as c; c.run_command(accel, {line.split()});"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    return int(start_python("-c", script).communicate(stdin)[0])


def test_memory_does_not_grow_with_the_queries(model_file):
    small, large = (
        measure_peak_memory("predict model - -o out", MANY_QUERIES * n) for n in (4, 20)
    )
    assert Path("out").read_bytes().count(b",cat\n") == 1_000_000
    assert large < 1.15 * small


def test_radius_needs_no_more_memory_than_the_same_rows_by_k(working_directory):
    Path("a.csv").write_text("".join(f"{n % 97},{n % 89}\n" for n in range(10_000)))
    Path("q.csv").write_text("1,2\n" * 64)
    by_radius = measure_peak_memory("neighbors a.csv q.csv --radius 999 -o by-radius")
    by_k = measure_peak_memory("neighbors a.csv q.csv -k 10000 -o by-k")
    assert Path("by-radius").read_bytes() == Path("by-k").read_bytes()
    assert by_radius < 1.25 * by_k


@pytest.mark.parametrize("package", ["reference", "accel"])
@pytest.mark.parametrize(
    ("header", "exchanges"),
    [
        (b"", [(b"8,110\n", b"8,110,dog\n"), (b"1,?\r\n", b"1,?,cat\n")]),
        (
            b"# remark\nname;mass;height\n",
            [
                (b"Tom;1,5;100\n", b"Tom;1,5;100;cat\n"),
                (b"All Black;9;290\n", b"All Black;9;290;dog\n"),  # It resembles a row of totals.
                (b'"a\nb";8;100\n\n', b'b";8;100;dog\n'),
                (b"x;1;100\n" * 8191 + b"y;9;200\n", b"y;9;200;dog\n"),  # 64 KiB
            ],
        ),
    ],
    ids=["no header", "header"],
)
def test_each_line_of_a_slow_pipe_is_answered_before_the_next(
    model_file, package, header, exchanges
):
    with (
        start_command("predict model -", package, bufsize=0) as process,
        ThreadPoolExecutor() as pool,
    ):
        try:
            process.stdin.write(header)
            for query, answer in exchanges:
                is_answered = pool.submit(contains, process.stdout, answer)
                process.stdin.write(query)
                assert is_answered.result(timeout=30)
        finally:
            process.stdin.close()
    assert process.returncode == 0
