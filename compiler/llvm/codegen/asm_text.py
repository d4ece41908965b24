"""Splits the assembly that LLVM prints into functions, blocks and instructions."""

import re
from dataclasses import dataclass, field

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_BEGIN = re.compile(r"(\S+) -- Begin function (.*)")
_FUNCTION = re.compile(rf"\.type\s+({_QUOTED}|\S+),[@%]function")
_BLOCK = re.compile(r"(\.?L|\$(?:L__)?)BB\d+_\d+:")
_UNLABELLED_BLOCK = re.compile(r"%bb\.(\d+):\s*(?:\S+ (.*))?")
# In another processor's function all else is kept, such as ARM's constants between its blocks.
_BOOKKEEPING = re.compile(
    r"\.(?:cfi|seh|cv|file|loh|fnstart|fnend|cantunwind)|(?:\.?L|\$)(?:tmp|func_|loh)"
)
_UNSHOWN = re.compile(r"\.file |\.cfi|\.size .*func_end")
_END = re.compile(r"\.size |(?:\.?L|\$)func_end")
_HIDDEN_SECTIONS = (".llvm_stackmaps", ".debug", ".gcc_except_table", ".eh_frame", "__DWARF")
_BEFORE_A_FUNCTION = re.compile("[lL](?:CPI|tmp)")  # the labels of its constants and its prefix
_MACH_O_CODE = ",regular,pure_instructions"
_SECTION_DIRECTIVES = (".section", ".text", ".data", ".bss")


@dataclass
class AsmInstruction:
    text: str
    comment: str
    line: int  # from `.loc`
    align: int  # padding comes before it, up to a multiple of this

    @property
    def mnemonic(self) -> str:
        return self.text.partition(" ")[0]


@dataclass
class AsmBlock:
    label: str
    ir_name: str  # of the block that it came from, as IR spells it
    instructions: list[AsmInstruction] = field(default_factory=list)


@dataclass
class AsmFunction:
    spelling: str
    blocks: list[AsmBlock] = field(default_factory=list)
    in_ir: str = ""  # its name, if the label adds to that

    @property
    def name(self) -> str:
        if self.in_ir:
            return self.in_ir
        if not self.spelling.startswith('"'):
            return self.spelling
        return re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], self.spelling[1:-1])


class Assembly:
    """`preamble` is all that is not code. `tables` has each jump table's labels.

    A `foreign` processor is not one of our targets', and its file need not be ELF.
    """

    def __init__(self, text: str, *, foreign: bool = False) -> None:
        begin = _BEGIN.search(text) if foreign else None
        self.comment = mark = begin[1] if begin else "#"
        self._foreign = foreign
        self._prefix = label[1] if foreign and (label := _BLOCK.search(text)) else ".L"
        typed = not foreign or bool(_FUNCTION.search(text))
        is_mach_o = foreign and _MACH_O_CODE in text
        pattern = re.compile(
            rf'((?:[^"{mark[0]}]+|{_QUOTED}|(?!{re.escape(mark)})[^"])*)(?:{re.escape(mark)}\s*(.*))?'
        )
        self.functions: list[AsmFunction] = []
        self.tables: dict[str, list[str]] = {}
        self.taken_addresses: dict[str, str] = {}  # blocks' second labels, from `blockaddress`
        self._data: list[str] = []
        self._function: AsmFunction | None = None
        self._section = ".text"
        self._written_section = ""
        self._table: list[str] = []
        self._alias = self._announced = ""
        self._line, self._align = 0, 1
        for line in text.split("\n"):
            parts = pattern.match(line)
            assert parts
            code, comment = parts[1].strip().replace("\t", " "), parts[2] or ""
            if self._function:
                self._code_line(self._function, code, comment)
            elif code:
                self._data_line(code)
            if not typed and (begin := _BEGIN.search(line)):
                if is_mach_o:  # its constants come first, and then its label
                    self._announced = begin[2]
                else:
                    self._begin(begin[2])
        self.preamble = self.resolve("\n".join([*self._data, "  .text", ""]))

    def resolve(self, text: str) -> str:
        if not self.taken_addresses:
            return text
        return re.sub(r"\.Ltmp\d+", lambda m: self.taken_addresses.get(m[0], m[0]), text)

    def _begin(self, spelling: str) -> None:
        self._function = AsmFunction(spelling, in_ir=self._announced)
        self._announced = ""
        self.functions.append(self._function)
        self._line, self._align = 0, 1

    def _data_line(self, code: str) -> None:
        directive, _, rest = code.partition(" ")
        if function := _FUNCTION.fullmatch(code):
            self._begin(function[1])
        elif self._announced and code.endswith(":") and not _BEFORE_A_FUNCTION.match(code):
            self._begin(code[:-1])
        elif directive in _SECTION_DIRECTIVES:
            self._section = code
        elif directive in (".intel_syntax", ".attribute", ".globl", ".weak"):
            self._data.append(f"  {code}")
        elif not _UNSHOWN.match(code) and self._shows(directive):
            if self._written_section != self._section:
                self._written_section = self._section
                self._data.append(f"  {self._section}")
            self._data.append(code if code.endswith(":") else f"  {code}")
            if code.startswith(".LJTI"):
                self._table = self.tables[code[:-1]] = []
            elif rest.startswith(".LBB"):
                self._table.append(rest.partition("-")[0])

    def _shows(self, directive: str) -> bool:
        name = self._section.removeprefix(".section ").lstrip('"')
        if name.startswith(".text") or _MACH_O_CODE in name:
            return directive != ".p2align"
        return not name.startswith(_HIDDEN_SECTIONS)

    def _code_line(self, function: AsmFunction, code: str, comment: str) -> None:
        if not code:
            if self._foreign and comment == "-- End function":
                self._function = None
            elif block := _UNLABELLED_BLOCK.match(comment):
                self._open(
                    function,
                    f"{self._prefix}BB{len(self.functions) - 1}_{block[1]}",
                    block[2] or "",
                )
        elif code.startswith(".loc "):
            self._line = int(code.split()[2])
        elif code.startswith(".p2align"):
            self._align = 1 << int(code.split()[1].rstrip(","))
        elif code.startswith(".size ") or (self._foreign and _END.match(code)):
            self._function = None
        elif _BLOCK.fullmatch(code):
            self._open(function, code[:-1], comment)
        elif code.endswith(":") and "address taken" in comment:
            self._alias = code[:-1]
        elif function.blocks and self._is_row(code):
            instruction = AsmInstruction(code, comment, self._line, self._align)
            function.blocks[-1].instructions.append(instruction)
            self._align = 1

    def _is_row(self, code: str) -> bool:
        if self._foreign:
            return not _BOOKKEEPING.match(code)
        return not code.startswith(".") and not code.endswith(":")

    def _open(self, function: AsmFunction, label: str, comment: str) -> None:
        function.blocks.append(AsmBlock(label, comment[1:] if comment.startswith("%") else ""))
        if self._alias:
            self.taken_addresses[self._alias], self._alias = label, ""
