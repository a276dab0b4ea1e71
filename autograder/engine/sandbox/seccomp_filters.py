"""Which system calls a submission may make. This covers what Landlock's first version lacks."""

import contextlib
import errno
import os
from collections.abc import Iterator

from seccompy import Action, CmpOp, Filter, FilterFlag, syscall_nr

# Left out: sockets, io_uring, SysV and POSIX IPC, keyrings, ptrace, mounts, namespaces, inotify,
# memory that no process is charged for, and new calls whose arguments a filter cannot see.
_HARMLESS = """
    read write futex mmap munmap mprotect mremap brk madvise close newfstatat fstat lseek recvfrom
    sendto getpid gettid rt_sigaction rt_sigprocmask rt_sigreturn
    access alarm arch_prctl capget capset chdir clock_getres clock_gettime clock_nanosleep
    close_range copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl
    epoll_pwait epoll_pwait2 epoll_wait eventfd eventfd2 execve execveat exit exit_group faccessat
    faccessat2 fadvise64 fchdir fdatasync flock fork fstatfs fsync ftruncate get_mempolicy getcpu
    getcwd getdents getdents64 getegid geteuid getgid getgroups getitimer getpeername getpgid
    getpgrp getppid getpriority getrandom getresgid getresuid getrlimit getrusage getsid
    getsockname getsockopt gettimeofday getuid landlock_add_rule landlock_create_ruleset
    landlock_restrict_self link linkat lstat mbind membarrier mincore mkdir mkdirat mknod mknodat
    mlock msync munlock nanosleep pause pidfd_open pipe pipe2 poll ppoll prctl pread64 preadv
    preadv2 pselect6 pwrite64 pwritev pwritev2 readahead readlink readlinkat readv recvmsg rename
    renameat renameat2 restart_syscall rmdir rseq rt_sigpending rt_sigsuspend rt_sigtimedwait
    sched_get_priority_max sched_get_priority_min sched_getaffinity sched_getparam
    sched_getscheduler sched_yield seccomp select sendfile sendmsg set_mempolicy set_robust_list
    set_tid_address setgroups setitimer setresgid setresuid setrlimit setsockopt shutdown
    sigaltstack signalfd signalfd4 splice stat statfs statx symlink symlinkat sysinfo time
    timer_create timer_delete timer_gettime timer_settime timerfd_create timerfd_gettime
    timerfd_settime times umask uname unlink unlinkat vfork wait4 waitid writev
"""
SIGNALS = "kill tkill tgkill"
METADATA = "chmod fchmod fchmodat chown fchown lchown fchownat utimensat"
_REGROUPING = "setsid setpgid"
_UNSUPPORTED = """
    fallocate setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr
    flistxattr removexattr lremovexattr fremovexattr
"""

_INT = 0xFFFFFFFF
_ACCESS_MODE = 3
_NEW_NAMESPACES = 0x7E020000
_AF_UNIX, _SOCK_STREAM, _SOCK_TYPE = 1, 1, 0xF
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
_NOTIFY_IOCTLS, _TERMINAL_IOCTLS, _TIOCSTI, _TIOCLINUX = 0x2100, 0x5400, 0x5412, 0x541C
_FICLONE = 0x40049409


def base_filter() -> Filter:
    """The rules that the fork server can obey too. It loads them once, and forks inherit them."""
    rules = Filter(Action.ERRNO | errno.ENOSYS)
    for call in _available(f"{_HARMLESS} {SIGNALS} {METADATA} {_REGROUPING} truncate setns"):
        rules.allow(call)
    for call in _available(_UNSUPPORTED):
        rules.errno(call, errno.ENOTSUP)
    rules.errno("socket", errno.EACCES)

    def allow_if(call: str, *conditions: tuple[int, int, int, int]) -> None:
        rules.allow(call, args=conditions)
        rules.errno(call, errno.EPERM)

    def refuse_if(call: str, *conditions: tuple[int, int, int, int]) -> None:
        for condition in conditions:
            rules.errno(call, errno.EPERM, args=[condition])

    # A datagram socket, even of a pair, can send to a named one.
    allow_if("socketpair", _is(0, _AF_UNIX), _is(1, _SOCK_STREAM, _SOCK_TYPE))
    allow_if("clone", _is(0, 0, _NEW_NAMESPACES))
    allow_if("setpriority", _is(0, os.PRIO_PROCESS), _is(1, 0))
    allow_if("prlimit64", _is(0, 0))
    allow_if("sched_setaffinity", _is(0, 0))
    # Other kinds set the attributes of files that are open only for reading.
    refuse_if("ioctl", _is(1, _TIOCSTI), _is(1, _TIOCLINUX))
    # Python's `Path.copy` tries to clone a file, and copies it only after this error.
    rules.errno("ioctl", errno.ENOTSUP, args=[_is(1, _FICLONE)])
    rules.allow("ioctl", args=[_is(1, _NOTIFY_IOCTLS, 0xFF00)])
    allow_if("ioctl", _is(1, _TERMINAL_IOCTLS, 0xFFFFFF00))
    # A file's owner is sent signals, and a lease stalls everyone else who opens the file.
    refuse_if("fcntl", _is(1, _F_SETOWN), _is(1, _F_SETOWN_EX), _is(1, _F_SETLEASE))
    rules.allow("fcntl")
    for name in _available("open openat"):
        # Landlock before version 3 lets a file be truncated if it is not opened for writing.
        flags = 1 if name == "open" else 2
        truncates_unwritten = _is(flags, os.O_TRUNC, os.O_TRUNC | _ACCESS_MODE)
        refuse_if(name, truncates_unwritten, _is(flags, _ACCESS_MODE, _ACCESS_MODE))
        rules.allow(name)
    return rules


def own_user_filter() -> Filter:
    """For a fork with a user of its own, whom Linux keeps from others' files and processes."""
    rules = _fork_filter()
    # The `timeout` program calls setpgid, which does nothing here, then signals its whole group.
    rules.errno("kill", 0, args=[_is(0, 0)])
    return rules


def notifying_filter() -> Filter:
    """For a fork that shares our user: `seccomp_notify` decides on signals and file metadata."""
    rules = _fork_filter(FilterFlag.NEW_LISTENER)
    for call in _available(f"{SIGNALS} {METADATA} truncate"):
        rules.notify(call)
    return rules


def fallback_filter(signals_are_scoped: bool) -> Filter:
    """For when no listener can be made. Pretending to set modes keeps `shutil.copy` working."""
    rules = _fork_filter()
    for call in _available(METADATA):
        rules.errno(call, 0)
    for call in _available("truncate" if signals_are_scoped else f"truncate {SIGNALS}"):
        rules.errno(call, errno.EPERM)
    return rules


def _available(names: str) -> Iterator[str]:
    """The calls that this processor has: ARM lacks the older ones."""
    for name in names.split():
        with contextlib.suppress(ValueError):
            syscall_nr(name)
            yield name


def _fork_filter(flags: FilterFlag = FilterFlag.NONE) -> Filter:
    rules = Filter(Action.ALLOW, flags=flags)
    # These calls report success and do nothing, so one signal to the group ends every process.
    for call in _REGROUPING.split():
        rules.errno(call, 0)
    # The fork has joined its namespace by now.
    rules.errno("setns", errno.ENOSYS)
    return rules


def _is(argument: int, value: int, mask: int = _INT) -> tuple[int, int, int, int]:
    """Linux ignores the upper half of an `int` argument, so the filter must too."""
    return argument, CmpOp.MASKED_EQ, value, mask
