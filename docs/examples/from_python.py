"""Builds a graph, schedules it and reads a diagnostic: from_python.py PATH/libsplitsched.so"""
import sys
from ctypes import (CDLL, POINTER, Structure, byref, c_char_p, c_int32, c_int64, c_size_t, c_uint32,
                    c_void_p)

OK, ILLEGAL = 0, 1
OPERATION, SIGNAL, WAIT = 0, 1, 2
HAS_ID, NONE = 1, -1


class NodeInfo(Structure):
    _fields_ = [("version", c_uint32), ("kind", c_int32), ("flags", c_uint32), ("unit", c_int32),
                ("busy", c_uint32), ("latency", c_uint32), ("pipe", c_int32), ("pool", c_int32),
                ("id", c_int64), ("signal", c_int32), ("read_count", c_uint32),
                ("write_count", c_uint32), ("line", c_uint32), ("column", c_uint32),
                ("reads", POINTER(c_int32)), ("writes", POINTER(c_int32)), ("name", c_char_p),
                ("operation", c_char_p), ("client", c_void_p)]


class Place(Structure):
    _fields_ = [("file", c_char_p), ("line", c_uint32), ("column", c_uint32)]


class Diagnostic(Structure):
    _fields_ = [("severity", c_int32), ("name", c_char_p), ("message", c_char_p),
                ("hint", c_char_p), ("place", Place), ("block", c_int32), ("node", c_int32),
                ("other", c_int32), ("pool", c_int32), ("id", c_int64), ("has_id", c_int32)]


sps = CDLL(sys.argv[1])
sps.sps_order.restype = POINTER(c_int32)
sps.sps_get_diagnostic.restype = POINTER(Diagnostic)
sps.sps_diagnostics_text.restype = c_char_p
context, program = c_void_p(), c_void_p()
names: list[str] = []


def must(status: int) -> None:
    if status != OK:
        raise RuntimeError(sps.sps_diagnostics_text(context).decode() if context else status)


def add(name: str, kind: int, after: int = NONE, **fields: int) -> int:
    info, node = NodeInfo(), c_int32()
    sps.sps_node_init(byref(info))
    info.name, info.kind = name.encode(), kind
    for field, value in fields.items():
        setattr(info, field, value)
    must(sps.sps_add_node(program, byref(info), byref(node)))
    if after != NONE:
        must(sps.sps_add_edge(program, after, node, NONE))
    names.append(name)
    return node.value


must(sps.sps_context_create(None, None, byref(context)))
must(sps.sps_program_create(context, byref(program)))

store = add("store", OPERATION, latency=20)
first = add("s0", SIGNAL, after=store, flags=HAS_ID, id=-1)
second = add("s1", SIGNAL, after=first, flags=HAS_ID, id=-1)
add("w1", WAIT, signal=second)
add("w0", WAIT, signal=first)

if sps.sps_check(program) == ILLEGAL:
    fault = sps.sps_get_diagnostic(context, c_size_t(0)).contents
    print(f"{fault.name.decode()}: {names[fault.node]} needs id {fault.id},",
          f"which {names[fault.other]} holds")
    sps.sps_drop_diagnostics(context, c_size_t(0))

must(sps.sps_schedule(program, None))
print(*(names[node] for node in sps.sps_order(program)[:len(names)]))
sps.sps_context_destroy(context)
