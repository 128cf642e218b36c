"""The tables at the end of docs/link.md."""

from snnhw.fpga.datasheet import table
from snnhw.ir.protocol import ERRORS, FORMS
from tests.support import ROOT

MARKER = "<!-- `make generate` writes the rest from snnhw/ir/protocol.py. -->\n"


def protocol_reference():
    path = ROOT / "docs/link.md"
    commands = [
        (
            f"0x{command:02x}",
            command.name,
            _body(form.request, form.request_tail),
            _body(form.reply, form.reply_tail),
            form.doc,
        )
        for command, form in FORMS.items()
    ]
    refusals = [(f"0x{code:02x}", code.name, doc) for code, doc in ERRORS.items()]
    tables = [
        table(("Code", "Command", "Request's body", "Reply's body", "Meaning"), commands),
        table(("Code", "Refusal", "Cause"), refusals),
    ]
    yield path, path.read_text().partition(MARKER)[0] + "\n".join([MARKER, "\n\n".join(tables), ""])


def _body(record, tail):
    fields = [f"`{name}`: {bits}" for name, bits in record.bits.items()]
    return ", ".join([*fields, tail] if tail else fields)
