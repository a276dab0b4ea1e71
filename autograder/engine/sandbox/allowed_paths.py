"""What a submission may read outside its own folder.

Paths are named one by one, since a course may lie under `sys.prefix` or an entry of `sys.path`.
"""

import contextlib
import glob
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[2]

_PROGRAMS = "bin sbin lib lib32 lib64 libexec include ssl/certs ssl/openssl.cnf etc/fonts"
_SHARED_DATA = """
    dict fontconfig fonts gdal git-core graphviz i18n locale matplotlib mime misc nltk_data perl
    perl5 proj terminfo texlive texmf zoneinfo
"""
# Jupyter's other folders, and its settings in etc/jupyter, can hold tokens and passwords.
_JUPYTER_DATA = "nbconvert labextensions"
_RECORDED_DATA = re.compile(rb"\n((?:\.\./)+share/(?!jupyter/)[^,\n]+)")
# Libraries test whether some of these exist, and then fail if they cannot be opened.
_SYSTEM = """
    /dev/random /dev/urandom /dev/zero
    /etc/apache2/mime.types /etc/httpd/conf/mime.types /etc/mime.types /etc/debian_version
    /etc/ld.so.cache /etc/locale.alias /etc/localtime /etc/lsb-release /etc/matplotlibrc
    /etc/os-release /etc/ssl/certs /etc/ssl/openssl.cnf /etc/timezone /var/cache/fontconfig
    /etc/magic /etc/protocols /etc/services /proc/diskstats
    /proc/cpuinfo /proc/filesystems /proc/loadavg /proc/meminfo /proc/stat /proc/uptime
    /proc/version /proc/vmstat /proc/zoneinfo /proc/sys/vm/overcommit_memory
    /sys/devices/system/cpu /sys/devices/system/node /sys/fs/cgroup /sys/kernel/mm
"""


def roots() -> set[Path]:
    """Files and folders that exist here, with links resolved."""
    installations = {"/", "/usr", "/usr/local", sys.base_prefix, sys.base_exec_prefix}
    paths = [
        *_SYSTEM.split(),
        *(f"{prefix}/{name}" for prefix in installations for name in _PROGRAMS.split()),
        *(
            f"{prefix}/share/{name}"
            for prefix in {*installations, sys.prefix}
            for name in _SHARED_DATA.split()
        ),
        *(
            f"{prefix}/share/jupyter/{name}"
            for prefix in {*installations, sys.prefix, site.getuserbase()}
            for name in _JUPYTER_DATA.split()
        ),
        *map(sysconfig.get_path, ("stdlib", "purelib", "platlib", "scripts")),
        *site.getsitepackages(),
        *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []),
        *_installed_elsewhere(),
        *_installed_data(),
        *_shared_libraries(),
        f"{sys.prefix}/pyvenv.cfg",
        sys.executable,
        # Students have their own copy of it.
        str(PACKAGE.with_name("refcheck")),
    ]
    return {Path(path).resolve() for path in paths if os.path.exists(path)}


def withheld() -> set[Path]:
    """Installed copies of this package, which holds the starter course with its solution."""
    folders = site.getsitepackages([sys.prefix, sys.base_prefix, "/usr", "/usr/local"])
    copies = (Path(folder, PACKAGE.name) for folder in (*folders, *sys.path))
    return {PACKAGE, *(copy.resolve() for copy in copies if os.path.exists(copy))}


def _installed_elsewhere() -> Iterator[str]:
    """What an installer put on PYTHONPATH, as clusters' modules and `pip --target` do."""
    for folder in map(Path, sys.path):
        if folder.name in ("site-packages", "dist-packages"):
            yield str(folder)
        elif os.access(folder, os.R_OK):
            for record in folder.glob("*.dist-info/RECORD"):
                lines = record.read_text("utf-8", "replace").splitlines()
                names = {line.partition(",")[0].partition("/")[0] for line in lines}
                yield from (str(folder / name) for name in names - {"", ".", ".."})


def _installed_data() -> Iterator[str]:
    """The files that libraries installed in `share`, such as folium's list of maps."""
    for folder in sys.path:
        for record in glob.glob(f"{glob.escape(folder)}/*.dist-info/RECORD"):
            with contextlib.suppress(OSError):
                names = _RECORDED_DATA.findall(b"\n" + Path(record).read_bytes())
                yield from (os.path.join(folder, os.fsdecode(name)) for name in names)


def _shared_libraries() -> Iterator[str]:
    for folder in os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep):
        if os.path.isabs(folder) and os.access(folder, os.R_OK):
            yield from map(str, Path(folder).glob("lib*.so*"))
