"""Reads messages from stdin. To each it answers with how Python shows it, and with the value packed anew.

The first argument is a Python expression for a list of values to send before that."""
import datetime
import sys
import uuid

import msgpack

UUID_TYPE = 2


def from_extension(code, data):
    return uuid.UUID(bytes=data) if code == UUID_TYPE else msgpack.ExtType(code, data)


packer = msgpack.Packer(default=lambda value: msgpack.ExtType(UUID_TYPE, value.bytes), datetime=True)
for value in eval(sys.argv[1]):
    sys.stdout.buffer.write(packer.pack(value))
for value in msgpack.Unpacker(sys.stdin.buffer, ext_hook=from_extension):
    sys.stdout.buffer.write(packer.pack(ascii(value)) + packer.pack(value))
