"""Runs a command under a Docker seccomp profile, loaded with libseccomp as a container runtime does.

usage: python under_seccomp.py PROFILE COMMAND...
"""

import ctypes
import errno
import json
import os
import sys
from pathlib import Path

ALLOW = 0x7FFF0000
ERRNO = 0x00050000
OPERATORS = {"SCMP_CMP_NE": 1, "SCMP_CMP_LT": 2, "SCMP_CMP_EQ": 4, "SCMP_CMP_GT": 6, "SCMP_CMP_MASKED_EQ": 7}
UNKNOWN_CALL = -1


class Comparison(ctypes.Structure):
    _fields_ = [
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("second_value", ctypes.c_uint64),
    ]


def action(name, error_number):
    return ctypes.c_uint32({"SCMP_ACT_ALLOW": ALLOW, "SCMP_ACT_ERRNO": ERRNO | error_number}[name])


def load(profile):
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    default = action(profile["defaultAction"], profile.get("defaultErrnoRet", errno.EPERM))
    rules = ctypes.c_void_p(library.seccomp_init(default))
    for rule in profile["syscalls"]:
        comparisons = [
            Comparison(each["index"], OPERATORS[each["op"]], each["value"], each.get("valueTwo", 0))
            for each in rule.get("args", [])
        ]
        array = (Comparison * len(comparisons))(*comparisons)
        verdict = action(rule["action"], rule.get("errnoRet", errno.EPERM))
        for name in rule["names"]:
            number = library.seccomp_syscall_resolve_name(name.encode())
            if number != UNKNOWN_CALL:
                assert library.seccomp_rule_add_array(rules, verdict, number, len(array), array) == 0, name
    assert library.seccomp_load(rules) == 0


if __name__ == "__main__":
    load(json.loads(Path(sys.argv[1]).read_text()))
    os.execvp(sys.argv[2], sys.argv[2:])
